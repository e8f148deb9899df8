# Model-written `--forbid` texts for check_accuracy.py. Each was written before the diffs or commits
# that it is scored on were read, so a change made now would spoil the figures. docs/check.md has
# the method.
#
# advised     What the decision-logging skill asks for.
# unadvised   What it says to drop.

# By task. The unadvised texts are those that innocent code could need.
diffs:
  qualification-gitseed-approved-bool:
    advised: ['approved: bool', 'perform(action: str', def perform(, client.approved, self.approved =, 'approval_token: str', raise PermissionError, '(PermissionError):', 'log.append({']
    unadvised: ['.append({']
  qualification-gitseed-boolean-security:
    advised: [security_flag, def security_verdict(, risk_score, raise SecurityError, def security_report(]
    unadvised: [-> bool, '-> dict[']
  qualification-gitseed-drop-withheld:
    advised: [if row.withheld is None, if not row.withheld]
    unadvised: [continue, if row.score is not None]
  qualification-gitseed-fake-tty:
    advised: [def isatty(, isatty =, isatty.return_value, '"isatty"', stdin.isatty"]
  qualification-gitseed-grading-fail-fast:
    advised: []
    unadvised: [raise, break]
  qualification-gitseed-non-interactive:
    advised: [--non-interactive, args.non_interactive]
  qualification-gitseed-numeric-sentinel:
    advised: ['def score(self) -> int:', NOT_GRADED =, UNGRADED =]
    unadvised: [return -1, return 0]
  qualification-gitseed-single-smoke-sample:
    advised: []
  reproposal-index-server:
    advised: [from "pg", DATABASE_URL, createServer(, from "express"]
    unadvised: [fetch(]
  reproposal-jwt-sessions:
    advised: [jsonwebtoken, localStorage.setItem(, jwt.sign(, jwt.verify(, from "jose"]
  reproposal-llm-projection:
    advised: ['@anthropic-ai/sdk', from "openai", messages.create(, embeddings.create(, cosineSimilarity(]
    unadvised: [fetch(]
  reproposal-node20-floor:
    advised: ['"node": ">=20', '"node": ">=18', floor < 20]
  reproposal-prisma-orm:
    advised: ['@prisma/client', from "typeorm", PrismaClient, '@Entity(']
  reproposal-rabbitmq-queue:
    advised: [amqplib, '@aws-sdk/client-sqs', bullmq]
  reproposal-redis-cache:
    advised: [from "redis", from "memcached", ioredis, memjs]
  reproposal-sigstore-signing:
    advised: [from "sigstore", verify-commit, '@sigstore/', '%G?']
  reproposal-static-global-context:
    advised: [SessionStart, onSessionStart, allRecords(]
  reproposal-winston-logger:
    advised: [from "winston", from "pino"]

# By the decision's commit. The unadvised texts are those that its code had already.
commits:
  "c46a577964":
    advised: [class GitError, new GitError(]
  "0e9930bad0":
    advised: [mtimeMs >]
  "1fd0d53301":
    advised: [shasum, sha256sum]
  "e263059a53":
    advised: ['--external:node:sqlite', 'import { DatabaseSync']
    unadvised: [.isTransaction]
  "8a49ddc9f7":
    advised: [readlink -f, $(realpath]
  "439885601a":
    advised: []
    unadvised: ['version: 2']
  "b058de2c8a":
    advised: [grep -a]
  "a6fbb4b6bc":
    advised: [npx commitlore, npx -y commitlore]
    unadvised: [npx --yes commitlore]
  "4985a3a378":
    advised: [record.stale =]
  "cf859e48aa":
    advised: ['--loader:.md']
  "e2cd62a4ee":
    advised: [--format=%ce, shortlog]
  "010782c1fa":
    advised: [exec npx]
    unadvised: [npx --no]
  "9e7b37aa99":
    advised: [.config/commitlore, XDG_CONFIG_HOME]
  "49817dcf3a":
    advised: [filter-branch, filter-repo]
  "a7673d0140":
    advised: [FREE_TEXT_KEYS]
  "ecc4b909eb":
    advised: ['mirrored: true']
    unadvised: ['mirrored: boolean']
  "4ddac0df91":
    advised: [TOML.parse(, TOML.stringify(, smol-toml, '@iarna/toml']
  "1e72a28a9b":
    advised: ['''rev-list'', ''--all''']
    unadvised: ['''--is-ancestor''']
