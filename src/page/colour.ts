/** Where black and white have the same contrast with a colour. Either is then above 4.5 to 1 (WCAG 2.2, 1.4.3). */
const EVEN_LUMINANCE = 0.179;

/** Gives a page or a widget its colour, written as #rrggbb. */
export function applyColour({ style }: HTMLElement, colour: string | undefined): void {
  if (!colour || !/^#[\da-f]{6}$/i.test(colour)) return;
  const luminance = [0.2126, 0.7152, 0.0722].reduce((sum, weight, at) => {
    const channel = Number.parseInt(colour.slice(1 + 2 * at, 3 + 2 * at), 16) / 255;
    return sum + weight * (channel <= 0.04045 ? channel / 12.92 : ((channel + 0.055) / 1.055) ** 2.4);
  }, 0);
  style.setProperty("--chosen", colour);
  style.setProperty("--on-chosen", luminance > EVEN_LUMINANCE ? "#000" : "#fff");
}
