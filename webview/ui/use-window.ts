import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { save, saved } from '../host';

const OVERSCAN = 6;

interface ListWindow {
  /** Goes on the scrolling element, whose `--row-height` gives the height of every row. */
  readonly scroller: RefObject<HTMLDivElement | null>;
  /** Goes on its only child, and stands in for the rows that are not drawn. */
  readonly spacing: { readonly paddingTop: string; readonly height: string };
  readonly start: number;
  readonly end: number;
  readonly reveal: (index: number) => void;
}

/** Which rows of a long list are in sight. Drawing only those makes a redraw cost the same at any length. */
export function useWindow(length: number, position: 'contextScroll' | 'timelineScroll'): ListWindow {
  const scroller = useRef<HTMLDivElement>(null);
  const [{ first, visible }, setSight] = useState({ first: 0, visible: 0 });

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const measure = (): void => {
      const height = rowHeight(element);
      setSight({
        first: Math.floor(element.scrollTop / height),
        visible: Math.ceil(element.clientHeight / height),
      });
    };
    element.scrollTop = saved[position];
    measure();
    element.addEventListener('scroll', measure, { passive: true });
    element.addEventListener('scrollend', () => save({ [position]: element.scrollTop }));
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    return () => observer.disconnect();
  }, [position]);

  const reveal = (index: number): void => {
    const element = scroller.current;
    if (!element) return;
    const top = index * rowHeight(element);
    const lowest = top + rowHeight(element) - element.clientHeight;
    element.scrollTop = Math.min(top, Math.max(lowest, element.scrollTop));
  };

  const start = Math.max(0, Math.min(first, length - visible) - OVERSCAN);
  const rows = (count: number): string => `calc(${count} * var(--row-height))`;
  const spacing = { paddingTop: rows(start), height: rows(length) };
  return { scroller, spacing, start, end: Math.min(length, first + visible + OVERSCAN), reveal };
}

function rowHeight(element: HTMLElement): number {
  return parseFloat(getComputedStyle(element).getPropertyValue('--row-height'));
}
