export const SIDEBAR = 'reins.sidebar';
export const INSPECTOR = 'reins.inspector';

/** Keeps the scroll position and a half-typed prompt while another view is in front. */
export const RETAINED = { retainContextWhenHidden: true };
