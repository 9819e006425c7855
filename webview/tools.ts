const ICONS = new Map([
  ['read_file', 'file'],
  ['list_directory', 'folder'],
  ['search_text', 'search'],
  ['find_files', 'files'],
  ['create_file', 'new-file'],
  ['apply_patch', 'edit'],
  ['move_file', 'arrow-right'],
  ['delete_file', 'trash'],
  ['run_verification', 'beaker'],
  ['shell', 'terminal'],
  ['amend', 'layers'],
]);

export function toolIcon(name: string): string {
  return ICONS.get(name) ?? 'tools';
}
