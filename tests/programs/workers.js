// Worker threads on shared memory, the thread pool, and a child process.
const { Worker, isMainThread, workerData } = require("worker_threads");

if (isMainThread) {
    const counts = new Int32Array(new SharedArrayBuffer(8));
    const run = (id) => new Promise((done) => new Worker(__filename, { workerData: { counts, id } }).on("exit", done));
    Promise.all([run(0), run(1)]).then(() => {
        console.log("counts", counts[0] + counts[1]);
        console.log("child", require("child_process").execSync("echo ran").toString().trim());
        require("crypto").pbkdf2("a", "b", 100000, 8, "sha256", (_, key) => console.log("key", key.toString("hex")));
    });
} else {
    for (let i = 0; i < 5000000; i++) Atomics.add(workerData.counts, workerData.id, 1);
}
