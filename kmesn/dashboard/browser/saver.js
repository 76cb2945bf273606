const INK = "#222"

function element(name, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name)
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value)
  made.append(...children)
  return made
}

function picture({figure, title, key, about}) {
  const root = Bokeh.index.find_one_by_id(figure)
  const plots = [...root.views.all_views(), root].filter((view) => view.canvas_view && view.frame)
  const parts = [element("text", {x: 8, y: 20, "font-size": 14, "font-weight": 600}, title)]
  const drawings = [...new Set(plots)].map((plot) => plot.export("svg", false).ctx.get_svg())
  const sizes = (side) => drawings.map((drawing) => +drawing.getAttribute(side))
  const width = Math.max(sizes("width").reduce((a, b) => a + b), 7.5 * title.length) + 16
  let x = 8, y = 40
  for (const [name, fill] of key) {
    const room = 26 + 6.5 * name.length
    if (x > 8 && x + room > width) [x, y] = [8, y + 16]
    parts.push(element("rect", {x, y: y - 9, width: 9, height: 9, fill}))
    parts.push(element("text", {x: x + 13, y, "font-size": 12}, name))
    x += room
  }
  const top = key.length ? y + 10 : 30, height = top + Math.max(...sizes("height")) + 8
  x = 8
  for (const drawing of drawings) {
    for (const text of drawing.querySelectorAll("text")) text.setAttribute("fill", INK)
    for (const image of drawing.querySelectorAll("image")) image.style.imageRendering = "pixelated"
    drawing.setAttribute("overflow", "visible")  // the last tick label may jut out
    parts.push(element("g", {transform: `translate(${x} ${top})`}, drawing))
    x += +drawing.getAttribute("width")
  }
  const look = {fill: INK, "font-family": "Roboto, Helvetica, Arial, sans-serif"}
  const paper = element("rect", {width, height, fill: "white"})
  const size = {width, height, viewBox: `0 0 ${width} ${height}`}
  const svg = element("svg", {...size, ...look}, element("desc", {}, about), paper, ...parts)
  return new XMLSerializer().serializeToString(svg)
}

export function render({model}) {
  model.on("msg:custom", (file) => {
    const content = file.figure
      ? picture(file)
      : Uint8Array.from(atob(file.base64), (letter) => letter.charCodeAt(0))
    const href = URL.createObjectURL(new Blob([content]))
    Object.assign(document.createElement("a"), {href, download: file.name}).click()
    setTimeout(() => URL.revokeObjectURL(href), 60_000)
  })
}
