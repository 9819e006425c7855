/** The toolkit is no longer maintained, so nothing outside this module names it. */
import { provideVSCodeDesignSystem, vsCodeButton, vsCodeProgressRing } from '@vscode/webview-ui-toolkit';
import { h, type JSX } from 'preact';

export function registerToolkit(): void {
  provideVSCodeDesignSystem().register(vsCodeButton(), vsCodeProgressRing());
}

interface ButtonProps {
  readonly children: string;
  readonly primary?: boolean;
  readonly onClick: () => void;
}

export function Button({ children, primary, onClick }: ButtonProps): JSX.Element {
  return h('vscode-button', { appearance: primary ? 'primary' : 'secondary', onClick }, children);
}

/** Decoration only: the text beside it says what is going on. */
export function Spinner(): JSX.Element {
  return h('vscode-progress-ring', { 'aria-hidden': true });
}
