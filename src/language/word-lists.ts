/**
 * Each list holds phrases, separated by a comma and white space. A phrase is a regular expression over lower-case words.
 * Accents and apostrophes in it are ignored, and a hyphen is written as a space.
 */
export interface Phrases {
  // Answers
  agreement: string;
  refusal: string;
  /** They refuse, unless cancelling is what was asked about. */
  cancelling: string;
  /** They may stand around an answer without changing it. */
  courtesy: string;
  /** An answer that ends on one is not over. */
  hesitation: string;
  /** What a listener says to show that they are listening. */
  backchannel: string;
  /** They take an agreement back, unless they are part of a question. */
  reservation: string;
  /** The words for "but". */
  contrast: string;
  /** They take it back wherever they stand. */
  change: string;
  /** Harmless phrases that hold a reservation's word or a number. */
  idiom: string;
  /** How a question, or a request for information, begins. */
  question: string;

  // Unfinished speech
  /** No sentence ends on one. */
  dangling: string;
  greeting: string;
  /** A name follows. */
  introduction: string;
  holdOn: string;
  /** A list that holds one is over. */
  listEnd: string;

  /** The caller has said what they want. */
  request: string;

  // What a question asks for
  /** It cannot be answered with yes or no. */
  openQuestion: string;
  offerOfHelp: string;
  anythingElse: string;
  phone: string;
  postcode: string;
  card: string;
  /** Any other number or code that is read out character by character. */
  code: string;
  address: string;
  email: string;
  spelling: string;
  birthDate: string;
  date: string;
  time: string;
  amount: string;
  name: string;
  fullName: string;
  list: string;

  // Dictation
  and: string;
  /** A day that is named without a number. */
  day: string;
  /** Between the parts of a date. */
  dateJoiner: string;
  /** What follows replaces what came before. */
  correction: string;
  /** Between a letter and a word that begins with it. */
  asIn: string;
  at: string;
  dot: string;
  dash: string;
  underscore: string;
  plus: string;

  /** Frequent words by which the language is told from the others. */
  common: string;
}

export interface WordLists extends Phrases {
  /** The words for each value, separated by spaces. A word with an underscore is several words. */
  numbers: Record<number, string>;
  /** The words that repeat the next digit twice, and three times. */
  repeaters: [double: string, triple: string];
  /** For a language that writes 21 to 99 as one word: what stands between the unit and the tens. */
  unitsFirst?: string;
}
