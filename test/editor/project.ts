/** A small workspace for the sidebar's tests. Each file holds a word that no other does. */
export const PROJECT = {
  'src/slugify.js':
    "// Makes a slug.\nexport function slugify(text) {\n  return text.replace(/KEBAB/g, '-');\n}\n",
  'src/colours.js': "export const favourite = 'VERMILION';\n",
  'src/shapes.js': "export const roundest = 'ELLIPSOID';\n",
};

export const read = (path: string) => ({ name: 'read_file', arguments: { path } });
