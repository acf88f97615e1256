// Runs one scenario: node run.mjs FILE.FUNCTION JSON
const [file, name] = process.argv[2].split('.');
const scenarios = await import(`./${file}.mjs`);
await scenarios[name](JSON.parse(process.argv[3]));
console.log('ok');
process.exit(0);
