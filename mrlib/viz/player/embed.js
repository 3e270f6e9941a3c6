// Runs in the notebook's page, as the frame's onload: the sandboxed player can only send messages.
this.listener ??= ({ source, data }) => {
  if (source !== this.contentWindow) return;
  if (data.height) this.style.height = `${Number(data.height)}px`;
  if (!data.key || document.activeElement !== this) return;
  const cell = this.closest(".jp-Cell") ?? this.parentElement.closest("[tabindex]");
  this.blur();
  (cell ?? window).focus({ preventScroll: true });
  if (data.key.key === "Enter") cell?.dispatchEvent(new KeyboardEvent("keydown", { ...data.key, keyCode: 13, bubbles: true }));
};
window.addEventListener("message", this.listener);
this.contentWindow.postMessage("listening", "*");
