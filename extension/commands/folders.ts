/** The command that chooses the working folder. */
import * as z from 'zod';
import { ReinsError } from '../../core/internal';
import { folderOf, isSameFolder, openFolders } from '../folders';
import { assertFolder } from '../place';
import type { Sessions } from '../sessions/current';
import { pickOne } from './pickers';
import { type CommandTable, given, uriSchema } from './register';

export function folderCommands(sessions: Sessions): CommandTable {
  return {
    'reins.folder.pick': async (wanted: unknown) => {
      assertFolder(sessions.folder, 'Choosing a folder');
      const choices = openFolders().map((folder) => ({
        label: folder.name,
        description: `${folder.uri.fsPath}${isSameFolder(folder, sessions.folder) ? ' · current' : ''}`,
        value: folder,
      }));
      const named =
        given(z.union([z.string(), uriSchema]), wanted) ?? (await pickOne('Work in', choices)).uri;
      const folder =
        typeof named === 'string' ? openFolders().find(({ name }) => name === named) : folderOf(named);
      if (!folder) {
        const names = choices.map(({ label }) => label).join(', ');
        throw new ReinsError(
          'no_folder',
          `${named.toString()} is not an open folder.`,
          `There are ${names}.`,
        );
      }
      await sessions.moveTo(folder);
      return folder.name;
    },
  };
}
