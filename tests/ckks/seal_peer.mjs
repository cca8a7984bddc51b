// Microsoft SEAL's half of test_seal.c: loads our keys and ciphertexts from a folder, checks that they
// decrypt, computes on them, and leaves its results there.
import { readFileSync, writeFileSync } from "node:fs";
import SEAL from "node-seal";

process.chdir(process.argv[2]);
const seal = await SEAL();
const parameters = seal.EncryptionParameters(seal.SchemeType.ckks);
parameters.loadArray(readFileSync("parameters"));
const context = seal.Context(parameters, true, seal.SecurityLevel.tc128);
if (!context.parametersSet()) throw new Error("SEAL refuses the parameters");

function load(object, name) {
  object.loadArray(context, readFileSync(name));
  return object;
}

function save(ciphertext, name) {
  writeFileSync(name, ciphertext.saveArray(seal.ComprModeType.none));
}

const encoder = seal.CKKSEncoder(context);
const evaluator = seal.Evaluator(context);
const decryptor = seal.Decryptor(context, load(seal.SecretKey(), "secret"));
const values = new Float64Array(Uint8Array.from(readFileSync("values")).buffer);

function expectValues(name, ciphertext, wanted) {
  const slots = encoder.decode(decryptor.decrypt(ciphertext));
  const worst = Math.max(...slots.map((slot, i) => Math.abs(slot - wanted(i))));
  console.log(`# SEAL decrypts ${name} to within ${worst.toExponential(1)}`);
  if (!(worst < 1e-4)) throw new Error(`${name} decrypts wrongly`);
}

const bySecret = load(seal.CipherText(), "by-secret");
const rotatedSquare = (i) => values[(i + 5) % values.length] ** 2;
expectValues("by-secret", bySecret, (i) => values[i]);
expectValues("by-public", load(seal.CipherText(), "by-public"), (i) => values[i]);
expectValues("our-result", load(seal.CipherText(), "our-result"), rotatedSquare);

const square = evaluator.relinearize(evaluator.square(bySecret), load(seal.RelinKeys(), "relin"));
const rotated = evaluator.rotateVector(square, 5, load(seal.GaloisKeys(), "galois"));
save(evaluator.rescaleToNext(rotated), "their-result");
const encryptor = seal.Encryptor(context, load(seal.PublicKey(), "public"));
save(encryptor.encrypt(encoder.encode(values, bySecret.scale)), "their-encryption");
