/**
 * A double click, or Enter held down, presses a button once. The repeat would otherwise send again after a quick
 * reply, or land on whatever has taken the button's place. Buttons inside `[data-repeats]` count every press.
 */
export function ignoreRepeatedPresses(): void {
  let hasPressed = false;
  const drop = (event: Event): void => {
    event.preventDefault();
    event.stopPropagation();
  };
  const onClick = (event: MouseEvent): void => {
    const target = event.target as Element;
    if (event.detail > 1 && hasPressed) drop(event);
    else hasPressed = Boolean(target.closest("button") && !target.closest("[data-repeats]"));
  };
  // The repeat must not take the focus from a dialog that the first press has opened.
  const onMouseDown = (event: MouseEvent): void => {
    if (event.detail > 1 && hasPressed) event.preventDefault();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.repeat && event.key === "Enter" && !(event.target instanceof HTMLTextAreaElement)) drop(event);
  };
  addEventListener("click", onClick, true);
  addEventListener("mousedown", onMouseDown, true);
  addEventListener("keydown", onKeyDown, true);
}
