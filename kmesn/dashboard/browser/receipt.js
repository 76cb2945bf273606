export function render({model}) {
  const confirm = () => model.send_msg(model.sent)
  model.on("sent", confirm)
  confirm()
}
