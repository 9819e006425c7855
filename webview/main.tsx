import '@vscode/codicons/dist/codicon.css';
import './theme.css';
import './ui/ui.css';
import { render } from 'preact';
import { App } from './app';
import { registerToolkit } from './ui/toolkit';

registerToolkit();
render(
  <App surface={document.body.dataset.surface === 'inspector' ? 'inspector' : 'sidebar'} />,
  document.body,
);
