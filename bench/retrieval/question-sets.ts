// Both sets are downloaded when the benchmark runs. Their paragraphs are from Wikipedia (CC BY-SA).
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { writeToCache } from "../../src/providers/model-hub.ts";

/** Gan and Ng, "Improving the Robustness of Question Answering Systems to Question Paraphrasing" (2019), on SQuAD by Rajpurkar et al. */
export const PARAPHRASED = "nusnlp/paraphrasing-squad/860c4924d7746e17294eae548776e882f9bf52dd/datasets/dev_para.json";
/** Miller, Krauth, Recht and Schmidt, "The Effect of Natural Distribution Shift on Question Answering Models" (2020). */
export const NEW_WIKI =
  "modestyachts/squadshifts-website/b7cc4d50af791c36c49417fb94dd739d6a9e7bef/datasets/new_wiki_v1.0.json";

const FOLDER = process.env.RETRIEVAL_DATA_DIR ?? join(homedir(), ".cache", "callwright", "questions");

export interface Question {
  text: string;
  /** Whether a passage is from the question's own paragraph, and holds an answer. */
  isAnsweredBy(passage: string): boolean;
}

export async function loadSet(source: string): Promise<{ paragraphs: string[]; questions: Question[] }> {
  const file = join(FOLDER, basename(source));
  if (!existsSync(file)) {
    const url = `https://raw.githubusercontent.com/${source}`;
    const response = await fetch(url).catch(() => undefined);
    if (!response?.ok) throw new Error(`${url} cannot be downloaded. Put a copy of it at ${file}.`);
    await writeToCache(file, { label: basename(source), bytes: 0, chunks: response.body }, { cacheDir: FOLDER });
  }
  const plain = (text: string): string => text.replace(/\s+/g, " ").trim();
  const paragraphs = JSON.parse(await readFile(file, "utf8")).data.flatMap((article) => article.paragraphs);
  const questions = paragraphs.flatMap(({ context, qas }) =>
    qas.map(({ question, answers }) => ({
      text: question,
      isAnsweredBy: (passage) =>
        plain(context).includes(passage) && answers.some(({ text }) => passage.includes(plain(text))),
    })),
  );
  return { paragraphs: [...new Set<string>(paragraphs.map(({ context }) => plain(context)))], questions };
}
