const PATIENCE = 5000 // ms for the server to answer
const NOTICE = `position: fixed; z-index: 9999; top: 70px; left: 50%; translate: -50%; width: max-content;
  max-width: 80vw; padding: 14px 20px; border-radius: 8px; background: #D9480F; color: white;
  font: 15px/1.4 Roboto, Helvetica, Arial, sans-serif; box-shadow: 0 2px 12px #0006`

// Each gesture, such as a whole drag, makes one entry in the history.
function followAddress(model) {
  let gestured = false, pending = null, timer
  const write = (query, push) => {
    const settings = new URLSearchParams(query)
    if (model.dark) settings.set("theme", "dark")
    else settings.delete("theme")
    if (`?${settings}` == location.search) return false
    history[push ? "pushState" : "replaceState"](null, "", `?${settings}`)
    return true
  }
  const flush = () => {
    if (pending != null && write(pending, gestured)) gestured = false
    pending = null
  }
  const begin = (event) => {
    if (event.repeat) return
    flush()
    gestured = true
  }
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, begin, true)
  for (const type of ["click", "drop"]) addEventListener(type, (e) => e.detail || begin(e), true)
  addEventListener("popstate", () => {
    ;[gestured, pending] = [false, null]
    write(location.search, false)
    model.send_msg({kind: "went", text: location.search})
  })
  model.on("dark", () => write(location.search, false))
  model.on("msg:custom", ({query}) => {
    if (query == null) return
    pending = query
    clearTimeout(timer)
    timer = setTimeout(flush, 100) // browsers limit how often the address may change
  })
}

// The address and the visit hold the whole state, so the way back is a reload.
function watchConnection(model, bokehDocument) {
  const notice = Object.assign(document.createElement("div"), {role: "alert"})
  notice.style.cssText = NOTICE
  let lost = false, waiting = null
  const tell = (message) => {
    notice.remove()
    for (const part of document.body.children) {
      part.inert = Boolean(message)
      part.style.opacity = message ? 0.4 : ""
    }
    notice.textContent = message
    if (message) document.body.append(notice)
  }

  const reloadOnceBack = () => {
    const script = document.querySelector("script[src]").src
    fetch(script, {method: "HEAD", cache: "no-store", signal: AbortSignal.timeout(PATIENCE)})
      .then((answer) => (answer.ok ? location.reload() : Promise.reject()))
      .catch(() => setTimeout(reloadOnceBack, 1000))
  }
  bokehDocument.config.setv({reconnect_session: false, notify_connection_status: false}, {sync: false})
  bokehDocument.on_event("connection_lost", () => {
    if (lost) return
    lost = true
    clearTimeout(waiting)
    tell("The connection to the server is lost. The page returns to this experiment once it is back.")
    setTimeout(reloadOnceBack, 1000)
  })

  // A connection can also fall silent without closing.
  const ping = () => {
    if (lost || waiting != null) return
    waiting = setTimeout(() => tell("The server is not answering. The page waits for it."), PATIENCE)
    model.send_msg({kind: "ping"})
  }
  for (const type of ["pointerup", "keyup", "popstate"]) addEventListener(type, ping, true)
  model.on("msg:custom", () => {
    clearTimeout(waiting)
    waiting = null
    if (notice.isConnected && !lost) tell("")
  })
}

let started = false

export function render({model, view}) {
  if (started) return
  started = true
  followAddress(model)
  watchConnection(model, view.model.document)
  // Session storage belongs to one browser tab, and no link carries it to someone else.
  const place = `kmesn ${location.pathname}`
  model.send_msg({kind: "arrived", text: sessionStorage.getItem(place) ?? ""})
  sessionStorage.setItem(place, model.visit)
}
