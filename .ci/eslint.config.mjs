const browser = `addEventListener Blob dispatchEvent document Event history location navigator Option setTimeout URL
  URLSearchParams`.split(/\s+/);
const rules = `array-callback-return no-cond-assign no-const-assign no-constant-condition no-control-regex no-dupe-keys no-eval
  no-implied-eval no-redeclare no-self-assign no-self-compare no-undef no-unreachable no-unsafe-optional-chaining no-unused-vars
  no-useless-escape no-var prefer-const valid-typeof`.split(/\s+/);

export default [{
  languageOptions: {sourceType: "script", globals: Object.fromEntries(browser.map(name => [name, "readonly"]))},
  rules: {...Object.fromEntries(rules.map(name => [name, "error"])), eqeqeq: ["error", "smart"]},
}];
