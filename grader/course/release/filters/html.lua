-- A pandoc filter that converts raw HTML to pandoc's own elements, which the Typst writer does not omit.
-- HTML output keeps the tags.
--
-- The Markdown reader returns each tag as a separate raw element, between parsed content. Each list with such
-- elements is serialized to HTML, with placeholders for the parsed content, and parsed by the HTML reader.

local TEXT_WIDTH_PIXELS = 600
local COLORS = {
  black = "000000", blue = "0000ff", brown = "a52a2a", crimson = "dc143c", darkblue = "00008b",
  darkgreen = "006400", darkred = "8b0000", gray = "808080", green = "008000", grey = "808080",
  magenta = "ff00ff", maroon = "800000", navy = "000080", orange = "ffa500", purple = "800080",
  red = "ff0000", teal = "008080",
}
-- The reader discards these tags or their attributes, so each is replaced by one that it keeps.
local SUBSTITUTES = {
  center = 'div align="center"', details = "div", font = "span", summary = 'div class="summary"',
}

local function is_raw_html(element)
  return (element.t == "RawBlock" or element.t == "RawInline") and element.format == "html"
end

local function substitute_tag(slash, name)
  local substitute = SUBSTITUTES[name:lower()]
  return substitute and "<" .. slash .. (slash == "" and substitute or substitute:match("%a+"))
end

local function get_property(element, name)
  local style = ";" .. (element.attributes.style or "")
  local value = style:match(";%s*" .. name:gsub("-", "%%-") .. "%s*:%s*([^;%s]+)") or element.attributes[name]
  return value and value:lower()
end

local function apply_style(element)
  local color = get_property(element, "color") or ""
  local digits = COLORS[color] or color:match("^#(%x%x%x%x%x%x)$") or color:match("^#(%x%x%x)$")
  if digits then
    element.attributes["typst:text:fill"] = 'rgb("' .. digits .. '")'
  end
  if element.classes:includes("summary") then
    element.attributes["typst:text:weight"] = '"bold"'
  end
  local alignment = get_property(element, "text-align") or get_property(element, "align")
  if element.t == "Div" and (alignment == "center" or alignment == "right") then
    return { pandoc.RawBlock("typst", "#align(" .. alignment .. ")["), element, pandoc.RawBlock("typst", "]") }
  end
  return element
end

local function apply_size(image)
  local width, height = get_property(image, "width"), get_property(image, "height")
  local pixels = tonumber(((width or ""):gsub("px$", "")))
  if pixels and pixels > TEXT_WIDTH_PIXELS then
    width = "100%"
  end
  width = width and width:match("^[%d.].*")
  -- With both set, Typst would crop the picture.
  height = not width and height and height:match("^[%d.].*[^%%]$") or nil
  image.attributes = { width = width, height = height }
  return image
end

local function parse_html(elements)
  local parts, contents = pandoc.List(), pandoc.List()
  for _, element in ipairs(elements) do
    if is_raw_html(element) then
      parts:insert((element.text:gsub("<(/?)(%w+)", substitute_tag)))
    elseif element.t == "Str" or element.t == "Space" or element.t == "SoftBreak" then
      parts:insert((pandoc.utils.stringify(element):gsub("&", "&amp;"):gsub("<", "&lt;")))
    else
      local is_inline = element.t == "Plain" or pandoc.utils.type(element) == "Inline"
      local name = is_inline and "span" or "div"
      contents:insert(element.t == "Plain" and element.content or element)
      parts:insert(('<%s placeholder="%d"></%s>'):format(name, #contents, name))
    end
  end
  local restored_count = 0
  local function restore_content(element)
    local index = tonumber(element.attributes.placeholder)
    restored_count = restored_count + (index and 1 or 0)
    return index and contents[index] or apply_style(element)
  end
  local html = table.concat(parts)
  local blocks = pandoc.read(html, "html").blocks:walk({
    Header = function(header)
      header.level = math.max(header.level, 4)
      return header
    end,
  }):walk({ Span = restore_content, Div = restore_content })
  if restored_count ~= #contents then
    error("Markdown or maths is not supported inside this HTML: " .. html:match("<.->"), 0)
  end
  return blocks
end

local function needs_parsing(elements)
  return elements:find_if(function(element)
    return is_raw_html(element) and not element.text:match("^<!%-%-.*%-%->$")
  end)
end

-- A `<p>` cannot hold the paragraphs that Markdown puts inside it, so its alignment would apply to nothing.
local function convert_styled_paragraphs(blocks)
  local start_index
  for index, block in ipairs(blocks) do
    local text = is_raw_html(block) and block.text or ""
    if text:match("^<p[%s>]") then
      start_index = text:match("^<p%s") and index
    elseif text == "</p>" and start_index then
      blocks[start_index] = pandoc.RawBlock("html", "<div" .. blocks[start_index].text:sub(3))
      blocks[index], start_index = pandoc.RawBlock("html", "</div>"), nil
    end
  end
  return blocks
end

if FORMAT == "html5" then
  return { { Blocks = convert_styled_paragraphs } }
end
return {
  { Blocks = convert_styled_paragraphs },
  {
    Inlines = function(inlines)
      if needs_parsing(inlines) then
        return pandoc.utils.blocks_to_inlines(parse_html(inlines), { pandoc.LineBreak() })
      end
    end,
  },
  {
    Blocks = function(blocks)
      return needs_parsing(blocks) and parse_html(blocks) or nil
    end,
  },
  { Image = apply_size },
}
