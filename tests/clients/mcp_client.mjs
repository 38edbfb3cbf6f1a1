// node mcp_client.mjs older|newer STEP: one step against `navyk mcp`, with the skills of protocol.py.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";

const [generation, step] = process.argv.slice(2);
const isNewer = generation === "newer";
const GREETING = "Greet Ada in a curt tone, 2 times.\n";

const { Client } = await import(isNewer ? "@modelcontextprotocol/client" : "@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = await import(
  isNewer ? "@modelcontextprotocol/client/stdio" : "@modelcontextprotocol/sdk/client/stdio.js"
);

const changes = { prompts: Promise.withResolvers(), resources: Promise.withResolvers() };
const follow = ({ resolve, reject }) => ({ onChanged: (error, items) => (error ? reject(error) : resolve(items)) });
const client = new Client(
  { name: "test", version: "1" },
  {
    listChanged: { prompts: follow(changes.prompts), resources: follow(changes.resources) },
    // A pin forbids falling back to `initialize`.
    ...(isNewer && { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
  },
);
const names = (items) => items.map((item) => item.name);

/** The older client has no support for the extension, so this hashes what it reads. */
async function verifyByHashing() {
  const ask = (method, params) => client.request({ method, params }, z.any());
  const { skills } = await ask("skills/list", {});
  for (const skill of skills) {
    assert.deepEqual((await ask("skills/get", { uri: skill.uri })).skill, skill);
    for (const { uri, digest, size } of skill.resources) {
      const [{ text, blob }] = (await client.readResource({ uri })).contents;
      const bytes = blob === undefined ? Buffer.from(text) : Buffer.from(blob, "base64");
      assert.equal(`sha256:${createHash("sha256").update(bytes).digest("hex")}`, digest, uri);
      assert.equal(bytes.length, size, uri);
    }
  }
  return skills;
}

async function skillsClient(options) {
  const { SkillsClient } = await import("@modelcontextprotocol/client/ext/skills");
  const { parse } = await import("yaml");
  return new SkillsClient(client, { parseFrontmatter: parse, ...options });
}

/** The newer one checks the size, the digest and the front matter itself. */
async function verifyWithExtension() {
  const extension = await skillsClient({ skipInvalid: true });
  assert.ok(extension.supported);
  const { skills } = await extension.list();
  for (const skill of skills) {
    assert.deepEqual((await extension.get(skill.uri)).skill, skill);
    for (const { uri } of skill.resources) assert.ok((await extension.read(skill, uri)).verified, uri);
  }
  return skills;
}

const steps = {
  async list() {
    assert.deepEqual(names((await client.listTools()).tools), ["find_skills", "render_skill", "read_skill_file"]);
    const greet = (await client.listPrompts()).prompts.find((prompt) => prompt.name === "greet");
    assert.deepEqual(names(greet.arguments), ["who", "tone", "times", "task"]);
    assert.deepEqual(names(greet.arguments.filter((argument) => argument.required)), ["who"]);
    assert.ok(names((await client.listResources()).resources).includes("greet"));
    await client.listResourceTemplates();
  },

  async complete() {
    const ref = { type: "ref/prompt", name: "greet" };
    const { completion } = await client.complete({ ref, argument: { name: "tone", value: "f" } });
    assert.deepEqual(completion.values, ["formal", "friendly"]);
  },

  async get() {
    const get = (tone) => client.getPrompt({ name: "greet", arguments: { who: "Ada", tone, times: "2" } });
    assert.ok((await get("curt")).messages[0].content.text.startsWith(GREETING));
    await assert.rejects(get("loud"), { code: -32602, message: /friendly/ });
  },

  async call() {
    const call = async (name, values, isError = false) => {
      const result = await client.callTool({ name, arguments: values });
      assert.equal(result.isError, isError, result.content[0].text);
      return result.content[0].text;
    };
    assert.equal(JSON.parse(await call("find_skills", { task: "greet a person" })).skills[0].name, "greet");
    const inputs = { who: "Ada", tone: "curt", times: 2 };
    assert.ok((await call("render_skill", { name: "greet", inputs })).startsWith(GREETING));
    assert.match(await call("render_skill", { name: "greet", inputs: { ...inputs, tone: "loud" } }, true), /friendly/);
    assert.match(await call("read_skill_file", { name: "plain", path: "references/список имён.md" }), /Ада/);
  },

  async notice() {
    assert.ok(!names((await client.listPrompts()).prompts).includes("wave"));
    mkdirSync(".sourcecraft/skills/wave", { recursive: true });
    writeFileSync(".sourcecraft/skills/wave/SKILL.md", "---\nname: wave\ndescription: Waves.\n---\nWave.\n");
    const silence = sleep(10_000, null, { ref: false }).then(() => assert.fail("no notice came"));
    for (const { promise } of Object.values(changes)) {
      assert.ok(names(await Promise.race([promise, silence])).includes("wave"));
    }
  },

  async digests() {
    const skills = await (isNewer ? verifyWithExtension() : verifyByHashing());
    assert.equal(skills.find((skill) => skill.frontmatter.name === "plain").resources.length, 4);
    console.log(`${skills.flatMap((skill) => skill.resources).length} files of ${skills.length} skills`);
  },

  /** By default, one entry that breaks the specification makes the client refuse the whole list. */
  async conformance() {
    const { skills } = await (await skillsClient()).list();
    const served = names(skills.map((skill) => skill.frontmatter));
    for (const name of ["plain", "greet", "review"]) assert.ok(served.includes(name), `${name} is not served`);
  },
};

try {
  await client.connect(new StdioClientTransport({ command: "navyk", args: ["mcp"] }));
  await steps[step]();
} catch (error) {
  console.error(String(error));
  process.exitCode = 1;
} finally {
  await client.close();
}
