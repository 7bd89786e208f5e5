-- Runs a script on an object with only what Argo CD gives it by default, and prints the result as JSON.
-- Standard input is a chunk that returns the script's text and the object.

local function encode(value)
  if type(value) == "string" then
    local function escape(byte) return string.format("\\u%04x", string.byte(byte)) end
    return '"' .. string.gsub(value, '[%c"\\]', escape) .. '"'
  elseif type(value) ~= "table" then
    return tostring(value)
  end
  -- As in Argo CD, an empty table comes out as a list.
  local is_list, members = type(next(value)) ~= "string", {}
  for key, member in (is_list and ipairs or pairs)(value) do
    table.insert(members, (is_list and "" or encode(key) .. ":") .. encode(member))
  end
  return string.format(is_list and "[%s]" or "{%s}", table.concat(members, ","))
end

local script, object = assert(loadstring(io.read("*a")))()
local modules = {os = {time = os.time, date = os.date}}
local globals = {obj = object, table = table, require = function(name) return assert(modules[name]) end}
for _, name in ipairs({"assert", "error", "ipairs", "next", "pairs", "tonumber", "tostring", "type"}) do
  globals[name] = _G[name]
end
-- Otherwise the string library could still be reached, as in ("text"):upper().
debug.setmetatable("", nil)
io.write(encode(setfenv(assert(loadstring(script)), globals)()))
