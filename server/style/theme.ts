export type ThemeName = 'light' | 'dark';

export interface Theme {
  land: string;
  water: string;
  border: string;
  /** Marks the feature under the pointer. */
  ink: string;
  /** For layers and for categories, ordered so that neighbours differ in lightness as well as hue. */
  palette: readonly string[];
  /** For quantities, from least to most. It moves away from the colour of the land. */
  ramp: readonly string[];
  /** For missing values and the rarer categories. */
  other: string;
}

// prettier-ignore
export const THEMES: Record<ThemeName, Theme> = {
  light: {
    land: '#faf8f4',
    water: '#dde6ec',
    border: '#cdc8c0',
    ink: '#1c2430',
    palette: ['#2a6fb0', '#e0762b', '#2f9a78', '#c8435b', '#7d5bb5', '#c9a020', '#37a7c4', '#8f5f3f', '#d878b0', '#6f8f2a'],
    ramp: ['#e6cf6e', '#a5cb7a', '#58b394', '#3191a8', '#2b5f9e', '#2c2c6e'],
    other: '#b4b4b0',
  },
  dark: {
    land: '#1f252d',
    water: '#11161c',
    border: '#39424e',
    ink: '#ffffff',
    palette: ['#62a8ea', '#f5a05a', '#5cc9a3', '#f0788e', '#ad90e6', '#e8cb58', '#6ad3ec', '#c49876', '#f0a3d2', '#a4c65a'],
    ramp: ['#5d55a6', '#447ab8', '#34a0b0', '#58c49a', '#a8da78', '#fbec84'],
    other: '#5f6873',
  },
};

export function paletteColour({ palette }: Theme, index: number): string {
  return palette[index % palette.length];
}
