const NEAR = 24; // pixels from the end that count as being there

/** Keep the end of `content` in view, unless the reader has scrolled back. Returns a function that goes there. */
export function follow(scroller, content, onChange = () => {}) {
  let following = true;
  let top = 0;

  function setFollowing(value) {
    following = value;
    scroller.classList.toggle("scrolled-back", !following);
    onChange(following);
  }

  function goToEnd() {
    scroller.scrollTop = scroller.scrollHeight;
    top = scroller.scrollTop;
  }

  scroller.addEventListener("scroll", () => {
    // New text moves the end away too, so only a move upwards counts as leaving it.
    if (scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop < NEAR) setFollowing(true);
    else if (scroller.scrollTop < top) setFollowing(false);
    top = scroller.scrollTop;
  });
  const observer = new ResizeObserver(() => following && goToEnd());
  observer.observe(scroller);
  observer.observe(content);
  return goToEnd;
}
