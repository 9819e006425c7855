- id: plan-1
  package: semver@7.6.3
  mode: plan
  prompt: Plan how to remove compareLoose from the package, including its documentation.
  files: [functions/compare-loose.js, index.js, README.md]
  lines: [functions/compare-loose.js:1-3, index.js:17, index.js:55, README.md:462]

- id: plan-2
  package: dotenv@16.4.5
  mode: plan
  prompt: I want a new "prefix" option that only loads variables starting with it. It should also work through DOTENV_CONFIG_PREFIX and dotenv_config_prefix, like the other options. What needs to change?
  files: [lib/main.js, lib/env-options.js, lib/cli-options.js]
  lines: [lib/main.js:232-253, lib/env-options.js:1-10, lib/cli-options.js:1-11]

- id: plan-4
  package: commander@12.1.0
  mode: plan
  prompt: Plan an Option.deprecated() method, with its typings. Deprecated options should get "(deprecated)" after their description in the help.
  files: [lib/option.js, lib/help.js, typings/index.d.ts]
  lines: [lib/option.js:155-158, lib/help.js:296-330, typings/index.d.ts:175-185]
