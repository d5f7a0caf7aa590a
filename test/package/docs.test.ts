import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import remarkGfm from "remark-gfm";
import remarkParse from "remark-parse";
import { unified } from "unified";
import { expect, test } from "vitest";

const root = fileURLToPath(new URL("../..", import.meta.url));
const parser = unified().use(remarkParse).use(remarkGfm);

const read = (path) => readFileSync(join(root, path), "utf8");
const exists = (path) => existsSync(join(root, path));
const descendants = (node) => [node, ...(node.children ?? []).flatMap(descendants)];

function filesIn(folder, ending) {
  const names = readdirSync(join(root, folder), { recursive: true });
  return names.filter((name) => name.endsWith(ending)).map((name) => join(folder, name));
}

/** The anchors that GitHub gives to headings. A repeated one gets a number. */
function anchorsOf(nodes) {
  const anchors = new Set();
  for (const heading of nodes.filter(({ type }) => type === "heading")) {
    const words = descendants(heading).map(({ value }) => value ?? "");
    const slug = words
      .join("")
      .toLowerCase()
      .replace(/[^\p{L}\p{M}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-");
    let anchor = slug;
    for (let count = 1; anchors.has(anchor); count++) anchor = `${slug}-${count}`;
    anchors.add(anchor);
  }
  return anchors;
}

function parsePage(text) {
  const nodes = descendants(parser.parse(text));
  const links = nodes.flatMap(({ url }) => url ?? []).filter((url) => !/^[a-z]+:/i.test(url));
  return { links, anchors: anchorsOf(nodes) };
}

const paths = [...readdirSync(root).filter((name) => name.endsWith(".md")), ...filesIn("docs", ".md")];
const pages = new Map(paths.map((path) => [path, parsePage(read(path))]));

function targetOf(page, link) {
  const [file, anchor] = link.split("#").map(decodeURIComponent);
  return { path: file ? join(dirname(page), file) : page, anchor };
}

function resolves({ path, anchor }) {
  return exists(path) && (anchor === undefined || pages.get(path)?.anchors.has(anchor) === true);
}

test.each(paths)("every relative link and anchor in %s resolves", (page) => {
  expect(pages.get(page).links.filter((link) => !resolves(targetOf(page, link)))).toEqual([]);
});

test("a missing page or heading is noticed, and a link in code is no link", () => {
  const { links } = parsePage("[a](README.md) [b](gone.md) ![c](gone.png) [d](README.md#gone) `[e](code.md)`");
  const broken = links.filter((link) => !resolves(targetOf("README.md", link)));
  expect(broken).toEqual(["gone.md", "gone.png", "README.md#gone"]);
});

test("the manual's index lists every page", () => {
  const index = join("docs", "README.md");
  const listed = [index, ...pages.get(index).links.map((link) => targetOf(index, link).path)];
  expect(filesIn("docs", ".md").filter((page) => !listed.includes(page))).toEqual([]);
});

test("every page of the manual that the source names exists", () => {
  // The bot's messages use this one as an example of a user's own file.
  const example = "docs/a.md";
  const named = filesIn("src", ".ts").flatMap((file) => read(file).match(/\bdocs\/[\w./-]+\.md/g) ?? []);
  expect(named.filter((path) => path !== example && !exists(path))).toEqual([]);
});
