// Usage: node drive-mcp.js UTF8FS VERSION, in a project with the GBK files a.cpp and src/b.cpp.
// The SDK checks each message against the protocol, and each result against its output schema.

import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { SUPPORTED_PROTOCOL_VERSIONS } from "@modelcontextprotocol/sdk/types.js";

const [command, version] = process.argv.slice(2);
const clientInfo = { name: "test", version: "0" };
const hasHandshake = SUPPORTED_PROTOCOL_VERSIONS.includes(version);

// The client has no setting for the version, so its requests are changed on their way out.
class Transport extends StdioClientTransport {
  // With a session id, the client skips the handshake.
  sessionId = hasHandshake ? undefined : "none";

  send(message) {
    if (message.method === "initialize") {
      message.params.protocolVersion = version;
    } else if (!hasHandshake) {
      const _meta = {
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": clientInfo,
      };
      message.params = { ...message.params, _meta };
    }
    return super.send(message);
  }

  setProtocolVersion(agreed) {
    assert.equal(agreed, version);
  }
}

const client = new Client(clientInfo);
client.onerror = (error) => console.error(error);
await client.connect(new Transport({ command, args: ["mcp"], env: process.env }));
if (hasHandshake) {
  assert.match(client.getInstructions(), /EILSEQ/);
}

const { tools } = await client.listTools();
for (const { name, description, outputSchema, annotations } of tools) {
  const writes = /^(write|edit)_/.test(name);
  assert.ok(description && outputSchema, name);
  assert.deepEqual([annotations.readOnlyHint, annotations.destructiveHint], [!writes, writes]);
}

const uncalled = new Set(tools.map((tool) => tool.name));
async function call(name, args, succeeds = true) {
  uncalled.delete(name);
  const { content, structuredContent, isError } = await client.callTool({ name, arguments: args });
  assert.deepEqual(JSON.parse(content[0].text), structuredContent);
  assert.deepEqual([structuredContent.success, isError], [succeeds, !succeeds], content[0].text);
  return structuredContent;
}

const path = "a.cpp";
const edit = (new_string, succeeds) =>
  call("edit_file_with_encoding", { path, old_string: "a = 1;", new_string }, succeeds);

assert.match((await call("read_file_with_encoding", { path, limit: 1 })).content, /^\/\/ 计算/);
assert.equal((await call("detect_file_encoding", { path })).line_ending, "CRLF");
assert.equal((await call("get_file_encoding", { path })).encoding, "gbk");
assert.equal((await call("list_all_encodings", {})).count, 2);
assert.equal((await call("search_files", { pattern: "楼板" })).matches.length, 2);
assert.match((await edit("😀".slice(0, 1), false)).error, /surrogate/);
assert.match((await edit("✅", false)).error, /U\+2705/);
assert.equal((await call("get_status", {})).refused[0].character, "U+2705");
assert.equal((await edit("a = 9; // 温度")).replacements, 1);
await call("write_file_with_encoding", { path: "new.cpp", content: "// 新的文件\n" });
assert.deepEqual([...uncalled], []);
await client.close();
