/** Browsers allow it only over https or on localhost, and end it whenever the page is hidden. */
export function keepScreenAwake() {
  let lock = null;
  async function request() {
    if (!document.hidden && (lock?.released ?? true)) lock = await navigator.wakeLock?.request().catch(() => null);
  }
  request();
  document.addEventListener("visibilitychange", request);
  document.addEventListener("click", request); // some allow it only after a tap
}
