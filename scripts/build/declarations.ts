/**
 * The library's types as one file that imports nothing. What `tsc` emits would bring every internal module
 * into a user's compilation, and zod and Node's types with them.
 */
import ts from 'typescript';

const OPTIONS: ts.CompilerOptions = {
  strict: true,
  target: ts.ScriptTarget.ES2023,
  module: ts.ModuleKind.Preserve,
  types: ['node'],
};

export function declarationsOf(entry: string): string {
  const program = ts.createProgram([entry], OPTIONS);
  const checker = program.getTypeChecker();
  const source = program.getSourceFile(entry);
  const module = source && checker.getSymbolAtLocation(source);
  if (!module) throw new Error(`${entry} is no module.`);
  const exported = checker
    .getExportsOfModule(module)
    .map((symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol));
  const printer = new Printer(program, exported);
  return `${exported.map((symbol) => printer.declaration(symbol)).join('\n\n')}\n`;
}

/** Spells out every type but the exported ones and those of the platform. */
class Printer {
  private readonly checker: ts.TypeChecker;
  private readonly names: Map<ts.Type, string>;

  constructor(program: ts.Program, exported: readonly ts.Symbol[]) {
    this.checker = program.getTypeChecker();
    const types = exported.filter(({ flags }) => flags & ts.SymbolFlags.Type);
    this.names = new Map(types.map((symbol) => [this.checker.getDeclaredTypeOfSymbol(symbol), symbol.name]));
  }

  declaration(symbol: ts.Symbol): string {
    const { name, flags } = symbol;
    const lead = `${this.comment(symbol)}export`;
    // What is generic is printed as it is written, so it may name only exported types.
    const [node] = symbol.declarations ?? [];
    if (node && ts.isInterfaceDeclaration(node) && node.typeParameters)
      return this.comment(symbol) + node.getText();
    if (node && ts.isFunctionDeclaration(node) && node.typeParameters)
      return `${lead} declare ${node.getText().slice(node.getText().indexOf('function'), -(node.body?.getFullWidth() ?? 0))};`;
    const declared = this.checker.getDeclaredTypeOfSymbol(symbol);
    if (!(flags & ts.SymbolFlags.Value)) return `${lead} type ${name} = ${this.spelled(declared)};`;

    const value = this.checker.getTypeOfSymbol(symbol);
    const [call] = value.getCallSignatures();
    if (call)
      return `${lead} declare function ${name}(${this.parameters(call)}): ${this.type(call.getReturnType())};`;
    const [construct] = value.getConstructSignatures();
    if (!construct) return `${lead} declare const ${name}: ${this.type(value)};`;
    const [base] = declared.getBaseTypes() ?? [];
    const own = declared.getProperties().filter((member) => !base?.getProperty(member.name));
    const members = [`constructor(${this.parameters(construct)});`, ...own.map((each) => this.member(each))];
    return `${lead} declare class ${name}${base ? ` extends ${this.type(base)}` : ''} ${block(members)}`;
  }

  private type(type: ts.Type): string {
    return this.names.get(type) ?? this.spelled(type);
  }

  private spelled(type: ts.Type): string {
    const { checker } = this;
    if (type.isUnion())
      return [...new Set(type.types.map((each) => this.type(each)))]
        .join(' | ')
        .replace('false | true', 'boolean');
    if (!(type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection))) return checker.typeToString(type);

    const { symbol } = type as Partial<ts.Type>;
    const { target } = type as Partial<ts.TypeReference>;
    const isGlobal =
      symbol && checker.resolveName(symbol.name, undefined, ts.SymbolFlags.Type, false) === symbol;
    if (symbol && (isGlobal || (target && this.names.has(target)))) {
      const parameters = checker.getTypeArguments(type as ts.TypeReference).map((each) => this.type(each));
      return parameters.length > 0 ? `${symbol.name}<${parameters.join(', ')}>` : symbol.name;
    }
    const [call] = type.getCallSignatures();
    if (call) return `((${this.parameters(call)}) => ${this.type(call.getReturnType())})`;
    const indexed = type.getStringIndexType();
    if (indexed) return `Record<string, ${this.type(indexed)}>`;
    return block(type.getProperties().map((member) => this.member(member)));
  }

  private member(symbol: ts.Symbol): string {
    const flags = symbol.valueDeclaration ? ts.getCombinedModifierFlags(symbol.valueDeclaration) : 0;
    const name = `${symbol.name}${symbol.flags & ts.SymbolFlags.Optional ? '?' : ''}`;
    const type = this.type(this.checker.getTypeOfSymbol(symbol));
    return `${this.comment(symbol)}${flags & ts.ModifierFlags.Readonly ? 'readonly ' : ''}${name}: ${type};`;
  }

  private parameters(signature: ts.Signature): string {
    return signature.parameters
      .map((parameter) => {
        const node = parameter.valueDeclaration;
        const optional = node && ts.isParameter(node) && this.checker.isOptionalParameter(node);
        return `${parameter.name}${optional ? '?' : ''}: ${this.type(this.checker.getTypeOfSymbol(parameter))}`;
      })
      .join(', ');
  }

  private comment(symbol: ts.Symbol): string {
    const text = ts.displayPartsToString(symbol.getDocumentationComment(this.checker));
    return text && `/** ${text.replace(/\s+/g, ' ')} */\n`;
  }
}

function block(members: readonly string[]): string {
  return `{\n${members.join('\n').replace(/^/gm, '  ')}\n}`;
}
