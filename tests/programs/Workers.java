import java.util.stream.IntStream;

/** Threads, garbage collection, and the signals behind null checks and stack overflows. */
class Workers {
    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    static int lengthOrZero(String text) {
        try {
            return text.length();
        } catch (NullPointerException expected) {
            return 0;
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println("lengths " + IntStream.range(0, 5_000_000).parallel()
                .map(i -> lengthOrZero(i % 100_000 == 0 ? null : "n" + i)).sum());
        try {
            descend(0);
        } catch (StackOverflowError expected) {
            System.out.println("child " + new ProcessBuilder("true").start().waitFor());
        }
    }
}
