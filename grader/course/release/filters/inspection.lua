-- Run as `pandoc lua inspection.lua READER`. Reads a JSON list of Markdown texts, and writes for each one
-- the `ParsedText` record of markup/validation.py.

local reader = arg[1] .. "-auto_identifiers"
local html_filters = dofile(pandoc.path.join({ pandoc.path.directory(arg[0]), "html.lua" }))

local function get_conversion_error(equation)
  local messages = pandoc.log.silence(function()
    pandoc.write(pandoc.Pandoc({ pandoc.Para({ equation }) }), "typst")
  end)
  return messages[1] and pandoc.json.decode(pandoc.json.encode(messages[1])).message
end

local function inspect_text(markdown)
  local record = { error = "" }
  for _, key in ipairs({ "content", "html", "raw", "equation_errors", "pictures" }) do
    record[key] = pandoc.List()
  end
  local function collect_element(element)
    record.content:insert(element.text or element.title or "")
    if element.attr then
      record.content:insert(element.identifier)
      record.content:extend(element.classes)
      for key, value in pairs(element.attributes) do
        record.content:extend({ key, value })
      end
    end
    if element.format == "html" then
      record.html:insert(element.text)
    elseif element.format then
      record.raw:insert({ element.format, element.text })
    elseif element.t == "Math" then
      local message = get_conversion_error(element)
      if message then
        record.equation_errors:insert({ element.text, message })
      end
    end
  end
  local document
  pandoc.log.silence(function()
    document = pandoc.read(markdown, reader)
  end)
  document:walk({ traverse = "topdown", Inline = collect_element, Block = collect_element })
  local is_converted, message = pcall(function()
    for _, filter in ipairs(html_filters) do
      document = document:walk(filter)
    end
  end)
  record.error = is_converted and "" or tostring(message)
  document:walk({
    Image = function(image)
      record.pictures:insert(image.src)
    end,
  })
  return record
end

io.write(pandoc.json.encode(pandoc.json.decode(io.read("a"), false):map(inspect_text)))
