import type { JSX } from 'preact';
import { post } from './host';
import type { Place } from './messages';
import { Icon } from './ui/icon';
import { Picker } from './ui/picker';

/** Which folder this is, where there is a choice, and why Reins can do less here, if it can. */
export function PlaceBar({ place: { folder, folders, trusted } }: { place: Place }): JSX.Element {
  return (
    <header class="place">
      {folders.length > 1 && (
        <Picker
          label="Folder"
          icon="root-folder"
          value={folder}
          options={folders.map(({ id, name }) => ({ value: id, label: name }))}
          onPick={(id) => post({ type: 'folder.pick', id })}
        />
      )}
      {folder === null && (
        <p>
          <Icon name="folder" /> No folder is open, so Reins answers general questions only.{' '}
          <button type="button" class="link" onClick={() => post({ type: 'folder.open' })}>
            Open a folder
          </button>
        </p>
      )}
      {folder !== null && !trusted && (
        <p>
          <Icon name="shield" /> This folder is not trusted: Reins reads it, and changes and runs nothing.{' '}
          <button type="button" class="link" onClick={() => post({ type: 'trust.manage' })}>
            Manage trust
          </button>
        </p>
      )}
    </header>
  );
}
