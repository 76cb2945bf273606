const PIECE = 4e6 // bytes; Jupyter drops the connection on a message of over 10 MiB

const encoded = (blob) => new Promise((resolve, reject) => {
  const reader = new FileReader()
  reader.onload = () => resolve(reader.result.split(",")[1] ?? "")
  reader.onerror = reject
  reader.readAsDataURL(blob)
})

export function render({model, el}) {
  const input = Object.assign(document.createElement("input"), {type: "file", hidden: true})
  const button = Object.assign(document.createElement("button"), {textContent: model.label})
  input.multiple = model.multiple
  input.ariaLabel = model.label

  let confirm, queue = Promise.resolve()
  model.on("msg:custom", (welcome) => confirm?.(welcome))
  const send = (message) => new Promise((resolve) => {
    confirm = resolve
    model.send_msg(message)
  })

  async function upload(files) {
    const size = files.reduce((sum, file) => sum + file.size, 0)
    if (!files.length || !(await send({size}))) return
    let sent = 0
    for (const file of files) {
      for (let at = 0; at == 0 || at < file.size; at += PIECE) {
        button.innerHTML = `<span role="status">Sending… ${Math.round((100 * sent) / size || 0)}%</span>`
        const piece = file.slice(at, at + PIECE), base64 = await encoded(piece).catch(() => null)
        if (base64 == null) return send({problem: file.name})
        if (!(await send({name: file.name, base64}))) return
        sent += piece.size
      }
    }
    await send({done: true})
  }
  const choose = (list) => {
    const files = [...list]
    input.value = "" // or the same file could not be chosen again
    queue = queue.then(() => upload(files)).finally(() => (button.textContent = model.label))
  }

  button.onclick = () => input.click()
  input.onchange = () => choose(input.files)
  button.ondragover = button.ondragleave = button.ondrop = (event) => {
    event.preventDefault()
    button.classList.toggle("over", event.type == "dragover")
    if (event.type == "drop") choose(event.dataTransfer.files)
  }
  el.replaceChildren(input, button)
}
