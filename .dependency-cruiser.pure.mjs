/** What the pure folders load when they run. It is a cruise of its own, because types must not count here. */
import direction from './.dependency-cruiser.mjs';

/** Modules that only compute. Any other counts as I/O. */
const PURE_BUILTINS = 'assert|buffer|crypto|events|path|querystring|string_decoder|url|util';
const PURE_LIBRARIES =
  'zod|diff|minimatch|js-tiktoken|iconv-lite|jsonc-parser|jsonrepair|markdown-it|smol-toml|yaml|@secretlint';

export default {
  forbidden: [
    {
      name: 'no-io',
      comment: 'core/machine and core/context reach no module that does I/O, even indirectly.',
      severity: 'error',
      from: { path: '^core/(machine|context)/' },
      to: {
        reachable: true,
        pathNot: ['^core/', `^(node:)?(${PURE_BUILTINS})(/|$)`, `(^|/)node_modules/(${PURE_LIBRARIES})/`],
      },
    },
  ],
  options: { ...direction.options, tsPreCompilationDeps: false },
};
