// What holds on every page. These listeners capture events, so they run before any element's own.
const DOUBLE_CLICK = { milliseconds: 500, pixels: 6 };
const swallow = (event) => (event.preventDefault(), event.stopImmediatePropagation());

addEventListener("beforeunload", (event) => {
  if (document.querySelector(".unsaved:not(.hidden)")) event.preventDefault();
});

// A double click on a button is one click. The second would repeat the action, or land on whatever
// has taken the button's place. A button that only shows something may be clicked again at once.
const REPEATABLE = ".pager *, .q-table__bottom *, .item, .text-view *";
let click = null, clicked = null;
addEventListener("input", () => (click = null), true);
addEventListener("click", (event) => {
  if (!event.detail) return; // It came from the keyboard.
  const button = event.target.closest("button, [role=button]");
  const soon = event.detail === 2 || event.timeStamp - click?.timeStamp < DOUBLE_CLICK.milliseconds;
  const near = Math.hypot(event.x - click?.x, event.y - click?.y) < DOUBLE_CLICK.pixels;
  const again = button?.matches(REPEATABLE) && button.textContent === clicked;
  if (soon && near && !again) return swallow(event);
  [click, clicked] = [button && event, button?.textContent];
}, true);

// Ctrl or Cmd with a key clicks the button whose `data-shortcut` it is, whatever has the focus.
let shortcut = null;
addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase(), held = (event.ctrlKey || event.metaKey) && !event.altKey;
  const button = [...document.querySelectorAll("[data-shortcut]")]
    .find((each) => held && each.dataset.shortcut === key);
  shortcut = button ? event.code : null;
  if (!button) return;
  swallow(event);
  if (!event.repeat && button.offsetParent && !document.querySelector(".q-dialog")) button.click();
}, true);
addEventListener("keyup", (event) => event.code === shortcut && swallow(event), true);
