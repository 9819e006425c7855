/** TypeScript's compiler over the disk with proposed texts laid on top. */
import { isBuiltin } from 'node:module';
import { posix } from 'node:path';
import { minimatch } from 'minimatch';
import type TypeScript from 'typescript';
import { CONFIG_NAMES } from '../recipes';

const SOURCE = /\.[cm]?[jt]sx?$/;
/** Without a configuration, nothing says that the types of a library or test runner should be there. */
const NEEDS_TYPES = /install type definitions|Could not find a declaration file|JSX\.IntrinsicElements/;
/** A bundler or a framework's own compiler resolves these. */
const NEEDS_PLUGIN = /\.(?:vue|svelte|astro|mdx?|s?css|less|svg|png|jpe?g|webp)$|^(?:virtual|astro):|\?/;

interface Project {
  /** Absent for the files that no configuration includes. */
  readonly config?: string;
  readonly files: readonly string[];
  readonly options: TypeScript.CompilerOptions;
}

/** Paths are absolute, with forward slashes, as TypeScript has them. */
export class Projects {
  private readonly overlay = new Map<string, string>();
  private readonly configs = new Map<string, TypeScript.ParsedCommandLine | undefined>();
  private readonly programs = new Map<string | undefined, TypeScript.Program>();
  /** Parsing is most of the cost, so it outlives the programs. One map for each set of options. */
  private readonly parsed = new Map<string, Map<string, TypeScript.SourceFile>>();

  constructor(
    private readonly ts: typeof TypeScript,
    private readonly root: string,
  ) {}

  /** An empty text hides the file, and `undefined` shows the disk again. */
  propose(file: string, text: string | undefined): void {
    if (text === undefined) this.overlay.delete(file);
    else this.overlay.set(file, text);
    this.configs.clear();
    this.programs.clear();
  }

  errorsIn(file: string): TypeScript.Diagnostic[] {
    if (!SOURCE.test(file) || !this.fileExists(file)) return [];
    const project = this.projectOf(file);
    const program = this.programs.get(project.config) ?? this.compile(project);
    this.programs.set(project.config, program);
    const source = program.getSourceFile(file);
    if (!source || source.text.includes('@flow')) return [];
    const syntactic = program.getSyntacticDiagnostics(source);
    return (syntactic.length > 0 ? syntactic : program.getSemanticDiagnostics(source)).filter(
      (found) => found.category === this.ts.DiagnosticCategory.Error && !this.isDoubtful(found, project),
    );
  }

  private isDoubtful({ messageText }: TypeScript.Diagnostic, { config }: Project): boolean {
    const message = this.ts.flattenDiagnosticMessageText(messageText, ' ');
    const missing = /^Cannot find module [^']*'(.*?)'/.exec(message)?.[1] ?? '';
    return (
      NEEDS_PLUGIN.test(missing) ||
      (config === undefined && (NEEDS_TYPES.test(message) || isBuiltin(missing)))
    );
  }

  private projectOf(file: string): Project {
    for (let folder = posix.dirname(file); ; folder = posix.dirname(folder)) {
      // The loop also visits what it adds.
      const configs = new Set(CONFIG_NAMES.map((name) => posix.join(folder, name)));
      for (const config of configs) {
        const parsed = this.configAt(config);
        if (parsed?.fileNames.includes(file))
          return { config, files: parsed.fileNames, options: parsed.options };
        for (const reference of parsed?.projectReferences ?? [])
          configs.add(this.ts.resolveProjectReferencePath(reference));
      }
      if (folder === this.root || folder === posix.dirname(folder)) return this.looseProject();
    }
  }

  private looseProject(): Project {
    const json = {
      target: 'esnext',
      module: 'esnext',
      moduleResolution: 'bundler',
      moduleDetection: 'force',
      jsx: 'preserve',
      strict: false,
      allowJs: true,
      allowImportingTsExtensions: true,
      esModuleInterop: true,
      resolveJsonModule: true,
      // Before version 6 this is the default, and `*` is not understood.
      types: parseInt(this.ts.version) >= 6 ? ['*'] : undefined,
    };
    const files = [...this.overlay.keys()].filter((file) => SOURCE.test(file) && this.fileExists(file));
    return { files, options: this.ts.convertCompilerOptionsFromJson(json, this.root).options };
  }

  private configAt(config: string): TypeScript.ParsedCommandLine | undefined {
    if (!this.configs.has(config) && this.fileExists(config)) {
      const host: TypeScript.ParseConfigFileHost = {
        ...this.ts.sys,
        fileExists: this.fileExists,
        readFile: this.readFile,
        readDirectory: this.readDirectory,
        onUnRecoverableConfigFileDiagnostic: () => undefined,
      };
      this.configs.set(config, this.ts.getParsedCommandLineOfConfigFile(config, undefined, host));
    }
    return this.configs.get(config);
  }

  /** Referenced projects are read as source, since what was last built from them lacks the change. */
  private compile({ files, options: own }: Project): TypeScript.Program {
    const options = { ...own, noEmit: true, composite: false, rootDir: undefined };
    const key = JSON.stringify(options);
    const parsed = this.parsed.get(key) ?? new Map<string, TypeScript.SourceFile>();
    this.parsed.set(key, parsed);
    return this.ts.createProgram(files, options, {
      ...this.ts.createCompilerHost(options),
      fileExists: this.fileExists,
      readFile: this.readFile,
      directoryExists: (folder) =>
        this.ts.sys.directoryExists(folder) ||
        [...this.overlay.keys()].some((file) => file.startsWith(`${folder}/`)),
      getSourceFile: (file, language) => {
        const text = this.readFile(file);
        if (text === undefined) return undefined;
        if (parsed.get(file)?.text !== text) parsed.set(file, this.ts.createSourceFile(file, text, language));
        return parsed.get(file);
      },
    });
  }

  private readonly fileExists = (file: string): boolean =>
    this.overlay.has(file) ? this.overlay.get(file) !== '' : this.ts.sys.fileExists(file);

  private readonly readFile = (file: string): string | undefined =>
    this.overlay.has(file) ? this.overlay.get(file) || undefined : this.ts.sys.readFile(file);

  private readonly readDirectory: TypeScript.ParseConfigHost['readDirectory'] = (
    folder,
    extensions,
    excludes = [],
    includes,
    depth,
  ) => {
    const matches = (file: string, globs: readonly string[]): boolean =>
      globs.some((glob) => {
        const [name, pattern] = [
          posix.relative(folder, file),
          posix.relative(folder, posix.resolve(folder, glob)),
        ];
        return minimatch(name, pattern) || minimatch(name, posix.join(pattern, '**'));
      });
    const proposed = [...this.overlay.keys()].filter(
      (file) =>
        SOURCE.test(file) &&
        extensions.some((extension) => file.endsWith(extension)) &&
        matches(file, includes) &&
        !matches(file, excludes),
    );
    const onDisk = this.ts.sys.readDirectory(folder, extensions, excludes, includes, depth);
    return [...new Set([...onDisk, ...proposed])].filter((file) => this.overlay.get(file) !== '');
  };
}
