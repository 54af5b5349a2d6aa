// Pack chosen files as one tar. The parts are only referred to, so nothing is read until it is sent.

const BLOCK = 512;
const encode = (text) => new TextEncoder().encode(text);

function entry(type, name, content) {
  const header = new Uint8Array(BLOCK);
  header.set(encode(name), 0);
  header.set(encode("0000644"), 100);
  header.set(encode(content.size.toString(8).padStart(11, "0")), 124);
  header.set(encode(`        ${type}`), 148); // the checksum counts as spaces while it is summed
  header.set(encode("ustar  "), 257);
  const checksum = header.reduce((sum, byte) => sum + byte, 0);
  header.set(encode(`${checksum.toString(8).padStart(6, "0")}\0`), 148);
  return [header, content, new Uint8Array(-content.size & (BLOCK - 1))];
}

export function packTar(files, name) {
  // Every path goes in a GNU long-name entry, which has no limit on length.
  const parts = files.flatMap((file) => [
    ...entry("L", "././@LongLink", new Blob([`${file.webkitRelativePath}\0`])),
    ...entry("0", "file", file),
  ]);
  return new File([...parts, new Uint8Array(2 * BLOCK)], `${name}.tar`);
}
