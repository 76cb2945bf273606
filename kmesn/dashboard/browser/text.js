const DIM_AFTER = 200 // ms; quick results arrive undimmed, which spares the eye a flicker

export function render({model, el, view}) {
  let timer
  const write = () => (el.innerHTML = model.html)
  // An attribute, since a new CSS class from Bokeh would lay the whole page out again.
  const mark = () => {
    clearTimeout(timer)
    view.el.toggleAttribute("data-stale", model.stale != 0)
    if (model.stale) timer = setTimeout(() => view.el.setAttribute("data-dim", ""), DIM_AFTER)
    else view.el.removeAttribute("data-dim")
  }
  model.on("html", write)
  model.on("stale", mark)
  el.onclick = (event) => {
    const action = event.target.closest("[data-action]")?.dataset.action
    if (action) model.send_msg(action)
  }
  write()
  mark()
}
