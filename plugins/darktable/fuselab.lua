-- A lighttable panel that stacks the selected frames, and imports the result beside them.

local dt = require "darktable"
local command = require "fuselab_command"

local WINDOWS = dt.configuration.running_os == "windows"

dt.preferences.register(
  "fuselab", "program", "string", "fuselab: program",
  "the whole path of fuselab, if it is not on the PATH", "fuselab"
)

local report = dt.new_widget("text_view") { editable = false }
local button = dt.new_widget("button") {
  label = "stack selected frames",
  tooltip = "RAW frames give a DNG, and others a TIFF",
}

local function exists(path)
  local file = io.open(path, "rb")
  if file then file:close() end
  return file ~= nil
end

local function selected_photos()
  local photos = {}
  for index, image in ipairs(dt.gui.selection()) do
    local path = image.path .. (WINDOWS and "\\" or "/") .. image.filename
    photos[index] = { path = path, taken = image.exif_datetime_taken }
  end
  return photos
end

local function stack_and_import()
  local program = dt.preferences.read("fuselab", "program", "string")
  local result, said = command.stack(selected_photos(), {
    program = program ~= "" and program or "fuselab",
    scratch = dt.configuration.cache_dir .. (WINDOWS and "\\" or "/") .. "fuselab-" .. os.time(),
    windows = WINDOWS,
    execute = dt.control.execute, -- darktable goes on meanwhile
    exists = exists,
    remove = os.remove,
  })
  if not result then return said end
  local ok, image = pcall(dt.database.import, result)
  if not (ok and image) then return "error: " .. result .. " could not be imported\n" .. said end
  dt.gui.selection({ image })
  return "imported " .. image.filename .. "\n" .. said
end

local function pressed()
  if not button.sensitive then return end -- the shortcut still works while the button does not
  button.sensitive, report.text = false, "stacking..."
  local job = dt.gui.create_job("fuselab: stacking")
  local ok, said = pcall(stack_and_import)
  job.valid = false
  report.text = ok and said or "error: " .. tostring(said)
  button.sensitive = true
  dt.print("fuselab: " .. (command.complaints(report.text)[1] or report.text:match("[^\n]*")))
end

button.clicked_callback = pressed
dt.register_event("fuselab", "shortcut", pressed, "fuselab: stack selected frames")

local has_panel = false

-- darktable may start in the darkroom, where a panel cannot be added to the lighttable.
local function add_panel(view)
  if has_panel or view.id ~= "lighttable" then return end
  has_panel = true
  dt.register_lib(
    "fuselab", "fuselab", true, false,
    { [dt.gui.views.lighttable] = { "DT_UI_CONTAINER_PANEL_RIGHT_CENTER", 100 } },
    dt.new_widget("box") { orientation = "vertical", button, report }
  )
end

dt.register_event("fuselab", "view-changed", function(_, _, view) add_panel(view) end)
add_panel(dt.gui.current_view())

return { button = button, report = report }
