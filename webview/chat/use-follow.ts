import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { save, saved } from '../host';

/** This close to the end still counts as being there. */
const SLACK = 24;

/** Keeps the end in sight as content grows, unless the user has scrolled up. A new prompt goes back to the end. */
export function useFollow(lastPrompt: string | undefined): RefObject<HTMLDivElement | null> {
  const scroller = useRef<HTMLDivElement>(null);
  const seenPrompt = useRef(lastPrompt);

  useLayoutEffect(() => {
    if (seenPrompt.current !== undefined && seenPrompt.current !== lastPrompt) save({ chatScroll: null });
    seenPrompt.current = lastPrompt;
  }, [lastPrompt]);

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element?.firstElementChild) return;
    element.scrollTop = saved.chatScroll ?? element.scrollHeight;
    let lastTop = element.scrollTop;

    element.addEventListener('scroll', () => {
      const { scrollTop, scrollHeight, clientHeight } = element;
      // Content that grew since the last scroll moves the end away too; only moving up leaves it.
      const follows =
        scrollHeight - scrollTop - clientHeight < SLACK ||
        (saved.chatScroll === null && scrollTop >= lastTop);
      const chatScroll = follows ? null : scrollTop;
      if (chatScroll !== saved.chatScroll) save({ chatScroll });
      lastTop = scrollTop;
    });
    const observer = new ResizeObserver(() => {
      if (saved.chatScroll === null) element.scrollTop = element.scrollHeight;
    });
    observer.observe(element);
    observer.observe(element.firstElementChild);
    return () => observer.disconnect();
  }, []);

  return scroller;
}
