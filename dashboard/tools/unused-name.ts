/** The name, with a number after it if it is taken. */
export function unusedName(name: string, taken: readonly unknown[], separator = " "): string {
  let free = name;
  for (let number = 2; taken.includes(free); number++) free = `${name}${separator}${number}`;
  return free;
}
