import type { ErrorCode, YAMLError } from "yaml";
import type { z } from "zod";
import type { Inconsistency } from "../protocol/identity/roster.ts";
import { type Cause, chineseOfMessage } from "../protocol/identity/roster-faults.ts";

// The YAML parser and zod word their faults in English. zod's Chinese locale leaves in words such as "string".

const yamlFaults: Partial<Record<ErrorCode, string>> = {
  BAD_ALIAS: "* 或 & 后面缺少名字；如果它是值的一部分，请给值加上引号",
  BAD_DQ_ESCAPE: "双引号里的 \\ 不是有效的转义；请改用单引号",
  BAD_INDENT: "缩进没有对齐，或者括号没有闭合",
  BAD_SCALAR_START: "值不能以这个符号开头；请给值加上引号",
  BLOCK_AS_IMPLICIT_KEY: "缩进不对，或者一行里有两个冒号；含冒号的值请加上引号",
  BLOCK_IN_FLOW: "括号里漏了逗号，或者含冒号的值没有加引号",
  DUPLICATE_KEY: "同一个键写了两次",
  MISSING_CHAR: "缺少引号、括号、逗号、冒号或空格",
  MULTILINE_IMPLICIT_KEY: "键后面缺少冒号和空格，或者缩进不对",
  MULTIPLE_DOCS: "文件里只能有一份文档；请删去多余的 ---",
  TAB_AS_INDENT: "不能用制表符缩进；请改用空格",
  UNEXPECTED_TOKEN: "这里有多余的内容；请检查缩进、引号和括号",
};

export function causeOfYaml({ code, message }: YAMLError): Cause {
  return { zh: yamlFaults[code] ?? "不符合 YAML 的语法", en: message };
}

/** Only aliases and merges are left to fail once the text has been parsed. */
export function causeOfUnresolved({ message }: Error): Cause {
  return { zh: "以 * 开头的别名或 << 无法展开，或者展开后太大；如果 * 是名字的一部分，请加上引号", en: message };
}

const expectedTypes: Record<string, string> = {
  string: "应为一段文字",
  number: "应为数字",
  int: "应为整数",
  boolean: "应为 true 或 false",
  array: "应为一个列表",
  object: "应为一组“键: 值”",
  record: "应为一组“键: 值”",
};
const units: Record<string, string> = { string: " 个字符", array: " 项" };

function chineseOf(issue: z.core.$ZodIssue): string {
  switch (issue.code) {
    case "invalid_type":
      return issue.input === undefined ? "缺少这一项" : (expectedTypes[issue.expected] ?? "值的类型不对");
    case "invalid_value":
      return `只能是 ${issue.values.join("、")}${issue.values.length > 1 ? " 之一" : ""}`;
    case "too_small":
      return issue.origin in units && issue.minimum === 1 ? "不能为空" : `不能小于 ${issue.minimum}`;
    case "too_big":
      return `不能超过 ${issue.maximum}${units[issue.origin] ?? ""}`;
    case "invalid_key":
      return "这个名字为空或太长";
    default:
      return "这个值无效";
  }
}

/** The schema must have been run with `reportInput`, which tells a missing value from a wrong one. */
export function inconsistencyOf(issue: z.core.$ZodIssue): Inconsistency {
  const { path, message } = issue;
  if (issue.code !== "unrecognized_keys")
    return { path, cause: { zh: chineseOfMessage(message) ?? chineseOf(issue), en: message } };
  return {
    path: [...path, issue.keys[0] ?? ""],
    cause: { zh: "没有这个键；请检查拼写和缩进", en: "no such key; check its spelling and indentation" },
  };
}
