import { ArrowDown } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Button } from "../ui/button.tsx";

const SLACK_PX = 24;

/** How far the page must scroll for the end of this to be in view. */
const hiddenOf = (element: HTMLElement): number => element.getBoundingClientRect().bottom + SLACK_PX / 2 - innerHeight;

/** Keeps the end of a live conversation in view as it grows, until the reader scrolls up. `dock` stays in view anyway. */
export function Follow({
  isLive,
  startsAtEnd,
  dock,
  children,
}: {
  isLive: boolean;
  startsAtEnd: boolean;
  dock?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const isFollowing = useRef(startsAtEnd);
  const [isBehind, setBehind] = useState(false);
  useEffect(() => {
    const element = frame.current;
    if (!isLive || !element) return undefined;
    let lastY = scrollY;
    const update = (): void => {
      if (hiddenOf(element) <= SLACK_PX) isFollowing.current = true;
      else if (scrollY < lastY) isFollowing.current = false;
      if (isFollowing.current && hiddenOf(element) > 0 && scrollY >= lastY) scrollBy(0, hiddenOf(element));
      lastY = scrollY;
      setBehind(!isFollowing.current);
    };
    // A banner above moves the end as a new line does.
    const sizes = new ResizeObserver(update);
    for (const watched of [element, document.body]) sizes.observe(watched);
    addEventListener("scroll", update);
    return () => {
      sizes.disconnect();
      removeEventListener("scroll", update);
    };
  }, [isLive]);
  const catchUp = (): void => {
    isFollowing.current = true;
    frame.current?.focus({ preventScroll: true });
    if (frame.current) scrollBy(0, hiddenOf(frame.current));
  };
  return (
    <div ref={frame} className="followed" data-is-following={isLive && !isBehind} tabIndex={-1}>
      {children}
      {isLive && (
        <div className="dock">
          {isBehind && (
            <Button icon={ArrowDown} tone="primary" onClick={catchUp}>
              Jump to the latest
            </Button>
          )}
          {dock}
        </div>
      )}
    </div>
  );
}
