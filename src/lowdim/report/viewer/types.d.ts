// What page.py writes into the page. A `Part` is the number of a compressed array.
type Part = number;
type Pair = [number, number];
type Rgb = [number, number, number];

interface ColoringSpec {
  title: string;
  names: string[];
  colors: string[];
  part: Part;
  role?: string;
}
interface Coloring extends ColoringSpec {
  codes: Uint8Array;
}
interface Grid {
  rows: number;
  columns: number;
  layers: [string, number[]][];
}
interface SomSpec extends Grid {
  neurons: Part;
  childNeurons: Part;
  children: Record<number, Grid>;
}
interface ImagesSpec {
  part: Part;
  height: number;
  width: number;
  channels: number;
  ink: boolean;
}

interface LayoutSpec {
  title: string;
  extent: Pair;
  points: Part;
  backdrop: Part | null;
  spots: Pair[][];
  kept?: ColoringSpec;
  som?: SomSpec;
}

interface PageData {
  rows: number;
  ramp: string[];
  formula: string;
  harmless: string;
  layouts: LayoutSpec[];
  levels: string[][];
  regions?: ColoringSpec;
  colorings: ColoringSpec[];
  columns: { name: string; role: string; part: Part }[];
  neighbors?: Part;
  ids?: Part | null;
  texts?: Part | null;
  images?: ImagesSpec | null;
}
