-- Running `fuselab stack` for an editor. darktable and Lightroom share this, so it is Lua 5.1.

local command = {}

command.RAW_SUFFIXES = "3fr arw cr2 cr3 crw dcr dng erf fff iiq kdc mef mos mrw nef nrw orf pef "
  .. "raf rw2 rwl sr2 srf srw"

local LONGEST_WINDOWS_LINE = 8191

local function without_suffix(path)
  return (path:gsub("%.[^./\\]*$", ""))
end

local function is_raw(path)
  local suffix = path:lower():match("%.(%w+)$")
  return suffix ~= nil and (" " .. command.RAW_SUFFIXES .. " "):find(" " .. suffix .. " ") ~= nil
end

local function is_result(path)
  local stem = without_suffix(path)
  return stem:find("%-stacked$") ~= nil or stem:find("%-stacked%-%d+$") ~= nil
end

local function filtered(photos, keeps)
  local kept = {}
  for _, photo in ipairs(photos) do
    if keeps(photo.path) then kept[#kept + 1] = photo end
  end
  return kept
end

local function natural(path)
  return (path:gsub("%d+", function(digits) return ("0"):rep(20 - #digits) .. digits end))
end

-- Each file once and in the order of shooting, without a RAW file's twin or an earlier result.
local function frames_among(photos)
  local seen, raws, timed = {}, {}, true
  for _, photo in ipairs(photos) do
    if is_raw(photo.path) then raws[without_suffix(photo.path)] = true end
  end
  local frames = filtered(photos, function(path)
    local is_new = not seen[path]
    seen[path] = true
    return is_new and (is_raw(path) or not raws[without_suffix(path)])
  end)
  local shot = filtered(frames, function(path) return not is_result(path) end)
  if #shot > 0 then frames = shot end -- results alone are slabs of one stack
  for _, frame in ipairs(frames) do
    timed = timed and frame.taken ~= nil and frame.taken ~= ""
  end
  table.sort(frames, function(one, other)
    if timed and one.taken ~= other.taken then return one.taken < other.taken end
    return natural(one.path) < natural(other.path)
  end)
  return frames
end

-- A sidecar that was left behind would give the new file an old one's edits.
local function free_name(beside, suffix, exists)
  local stem, number = without_suffix(beside) .. "-stacked", 1
  local name = stem
  while exists(name .. suffix) or exists(name .. suffix .. ".xmp") or exists(name .. ".xmp") do
    number = number + 1
    name = stem .. "-" .. number
  end
  return name .. suffix
end

local function quoted(text, windows)
  if windows then -- where no name holds a double quote
    return '"' .. text:gsub('"', ""):gsub("%%", "%%%%") .. '"'
  end
  return "'" .. text:gsub("'", [['\'']]) .. "'"
end

-- A script holds more names than a command line, and on Windows only a script can escape "%".
local function script_for(frames, result, log, editor)
  local windows = editor.windows
  local folder = frames[1].path:match(windows and "^.*[/\\]" or "^.*/")
  local words = { quoted(editor.program, windows), "stack" }
  for _, frame in ipairs(frames) do
    local path = frame.path
    if path:sub(1, #folder) == folder then path = "./" .. path:sub(#folder + 1) end
    words[#words + 1] = quoted(path, windows)
  end
  words[#words + 1] = "-o " .. quoted(result, windows) .. " >" .. quoted(log, windows) .. " 2>&1"
  local line = table.concat(words, " ")
  if not windows then return "cd " .. quoted(folder) .. " || exit\n" .. line .. "\n" end
  if #line > LONGEST_WINDOWS_LINE then return nil end
  return table.concat({
    "@echo off",
    "chcp 65001 >nul",
    "setlocal DisableDelayedExpansion",
    "set PYTHONUTF8=1",
    "set NoDefaultCurrentDirectoryInExePath=1",
    "pushd " .. quoted(folder, windows),
    "if errorlevel 1 exit /b 1",
    line,
    "set status=%errorlevel%",
    "popd",
    "exit /b %status%",
    "",
  }, "\r\n")
end

local function text_of(path)
  local file = io.open(path, "rb")
  if not file then return "" end
  local text = file:read("*a")
  file:close()
  return (text:gsub("\r", ""):gsub("%s+$", ""))
end

--- Stack the photos, and give the result's path, or nil, with what there is to tell the user.
-- A photo has a `path`, perhaps a time `taken` that sorts, and perhaps the `original` that it
-- was exported from. The editor has the `program`, a `scratch` name for temporary files, whether
-- it runs on `windows`, and the functions `execute`, `exists` and `remove`.
function command.stack(photos, editor)
  local frames = frames_among(photos)
  if #frames < 2 then return nil, "error: select two or more frames" end
  local suffix = #filtered(frames, is_raw) == #frames and ".dng" or ".tif"
  local result = free_name(frames[1].original or frames[1].path, suffix, editor.exists)
  local log, script = editor.scratch .. ".log", editor.scratch .. (editor.windows and ".bat" or ".sh")
  local text = script_for(frames, result, log, editor)
  if not text then
    return nil, "error: these are more names than Windows takes; run fuselab on their folder"
  end
  local file, problem = io.open(script, "wb")
  if not file then return nil, "error: " .. problem end
  file:write(text)
  file:close()
  local status = editor.execute(editor.windows and '""' .. script .. '""' or "sh " .. quoted(script))
  local said = text_of(log)
  editor.remove(script)
  editor.remove(log)
  if status == 0 and editor.exists(result) then return result, said end
  if not ("\n" .. said):find("\nerror: ") then
    said = "error: " .. editor.program .. " did not finish; check its path and the frames' folder\n" .. said
  end
  return nil, said
end

--- The lines of such a text that are errors or warnings.
function command.complaints(said)
  local lines = {}
  for line in said:gmatch("[^\n]+") do
    if line:find("^error: ") or line:find("^warning: ") then lines[#lines + 1] = line end
  end
  return lines
end

return command
