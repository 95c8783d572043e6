-- An export action that stacks the exported frames, and imports the result beside the originals.

local LrApplication = import "LrApplication"
local LrDialogs = import "LrDialogs"
local LrFileUtils = import "LrFileUtils"
local LrPathUtils = import "LrPathUtils"
local LrTasks = import "LrTasks"
local LrUUID = import "LrUUID"
local LrView = import "LrView"
local command = require "fuselab_command"

local action = { exportPresetFields = { { key = "fuselab_program", default = "fuselab" } } }

function action.sectionForFilterInDialog(views)
  return {
    title = "Stack with fuselab",
    views:row {
      views:static_text { title = "Program:" },
      views:edit_field { value = LrView.bind "fuselab_program", fill_horizontal = 1 },
    },
  }
end

local function stack_and_import(photos, program)
  local result, said = command.stack(photos, {
    program = program ~= "" and program or "fuselab",
    scratch = LrPathUtils.child(LrPathUtils.getStandardFilePath("temp"), LrUUID.generateUUID()),
    windows = WIN_ENV,
    execute = LrTasks.execute,
    exists = LrFileUtils.exists,
    remove = LrFileUtils.delete,
  })
  if not result then return LrDialogs.message("fuselab made no stack", said, "critical") end
  local catalog = LrApplication.activeCatalog()
  catalog:withWriteAccessDo("Import the stack", function() catalog:addPhoto(result) end, { timeout = 60 })
  local warnings = command.complaints(said)
  if #warnings > 0 then
    LrDialogs.message("fuselab wrote " .. result, table.concat(warnings, "\n"), "warning")
  end
end

function action.postProcessRenderedPhotos(_, context)
  local photos, failures = {}, {}
  for rendition in context:renditions() do
    local rendered, path_or_problem = rendition:waitForRender()
    if rendered then
      photos[#photos + 1] = {
        path = path_or_problem,
        taken = rendition.photo:getRawMetadata("dateTimeOriginal"),
        original = rendition.photo:getRawMetadata("path"),
      }
    else
      failures[#failures + 1] = tostring(path_or_problem)
    end
  end
  if #failures > 0 then -- a stack without them would have a blurred band
    return LrDialogs.message("fuselab made no stack", table.concat(failures, "\n"), "critical")
  end
  stack_and_import(photos, context.propertyTable.fuselab_program)
end

return action
