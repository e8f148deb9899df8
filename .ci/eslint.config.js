import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["**/target/"] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    rules: {
      // tsc knows which names exist, in a page as in Node.
      "no-undef": "off",
      eqeqeq: ["error", "smart"],
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { files: ["**/*.cjs"], rules: { "@typescript-eslint/no-require-imports": "off" } },
);
