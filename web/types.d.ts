// What bindings.cpp gives the page.

interface Verdict {
  version: string;
  summary: string;
  when: string;
  state: "ok" | "error" | "undefined";
}

interface Cell {
  index: bigint;
  kept: boolean;
  source: number | null;
}

interface Strip {
  axis: number;
  input: Cell[];
  output: Cell[];
}

interface Answer {
  title: string;
  code: string;
  input: string;
  pad: string;
  mode: string;
  verdict: Verdict;
  fix: string;
  fixedCode: string;
  layer: string;
  notes: string[];
  table: string[][];
  formulas: string[];
  versions: Verdict[];
  translations: { title: string; imports: string; code: string; summary: string; note: string }[];
  picture: Strip[];
}

interface Framework {
  name: string;
  title: string;
  order: string;
  versions: string[];
  modes: string[];
}

interface Rules {
  calculate(form: Record<string, string>, solves: boolean): Answer | { problem: string };
  choices(pad: string): { framework: string; mode: string };
  frameworks(): Framework[];
}

declare function loadRules(): Promise<Rules>;
