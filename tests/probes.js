// What tests read from the page. `probes.quiet()` and the others run in the browser.
const visible = () => [...Bokeh.index.all_views()].filter((view) => view.el?.checkVisibility?.())
const isText = (view) => view.model.class_name == "Text"
const rounded = (range) => [range.start, range.end].map((value) => +value.toPrecision(6))

function cardOf(view) {
  while (view && !(view.child_views?.[0] && isText(view.child_views[0]))) view = view.parent
  return view
}

function titleOf(view) {
  const heading = cardOf(view)?.child_views[0].container
  return heading?.querySelector("[style*='font-weight']")?.textContent ?? ""
}

function checksum({canvas: {width, height}, ctx}) {
  if (width < 4 || height < 4) return 0
  const {data} = ctx.getImageData(1, 1, width - 2, height - 2) // Bokeh never clears the rim
  return new Uint32Array(data.buffer).reduce((sum, pixel) => (sum * 31 + pixel) % 1000000007, 0)
}

function inSidebar(view) {
  while (view.parent?.parent) view = view.parent
  return view.el.getBoundingClientRect().x < 100
}

const plots = () => visible().filter((view) => view.canvas_view && view.frame)

const probes = {
  async quiet() {
    const address = [...Bokeh.index.all_views()].find((view) => view.model.class_name == "Address")
    if (address) await new Promise((answered) => {
      const listen = (message) => {
        if (message.query != null) return
        setTimeout(() => address.model_proxy.off("msg:custom", listen))
        answered()
      }
      address.model_proxy.on("msg:custom", listen)
      address.model_proxy.send_msg({kind: "ping"})
    })
    await new Promise((rested) => setTimeout(rested, address ? 120 : 300))
    const texts = visible().filter(isText).map((view) => view.model.data)
    const any = (pattern) => texts.some((text) => pattern.test(text.html))
    const stale = texts.some((text) => text.stale)
    return !any(/role="status"/) && (!stale || any(/role="alert"|Out of date/))
  },

  charts: () => plots().map((view) => {
    const {x_range, y_range, renderers} = view.model, {x_scale, y_scale} = view.frame
    const box = view.canvas_view.el.getBoundingClientRect()
    const marks = renderers.map((r) => r.data_source.data).find((data) => data.key && data.x)
    return {
      title: titleOf(view),
      size: [Math.round(box.width), Math.round(box.height)],
      x: rounded(x_range),
      y: rounded(y_range),
      pixels: checksum(view.canvas_view.primary),
      marks: Array.from(marks?.key ?? [], (key, i) =>
        [key, box.x + x_scale.compute(marks.x[i]), box.y + y_scale.compute(marks.y[i])]),
    }
  }),

  scrollTo: (title) =>
    plots().find((view) => titleOf(view).includes(title)).el.scrollIntoView({block: "nearest"}),

  rewind: () => visible().filter((view) => view.model.type == "Slider")
    .forEach((view) => view.model.setv({value: 0}, {sync: false})),

  texts: () => visible().filter((view) => isText(view) || view.model.data?.options)
    .filter((view) => !inSidebar(view))
    .map((view) => view.container.innerText + (view.el.hasAttribute("data-stale") ? " (stale)" : "")),

  overflowing: () => visible().filter((view) => isText(view) || view.canvas_view)
    .filter(({el}) => el.getBoundingClientRect().right > innerWidth || el.scrollWidth > el.clientWidth + 8)
    .map((view) => view.container?.innerText ?? titleOf(view)),
}
