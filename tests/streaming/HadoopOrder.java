import java.io.*;
import java.nio.file.*;
import java.util.*;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.util.ReflectionUtils;

/** For each folder of keys and properties: what Hadoop's own classes make of the keys. */
public class HadoopOrder {
    @SuppressWarnings("unchecked")
    public static void main(String[] folders) throws Exception {
        for (String folder : folders) {
            JobConf job = new JobConf(false);
            job.setMapOutputKeyClass(Text.class);
            for (String line : Files.readAllLines(Path.of(folder, "properties"))) {
                String[] setting = line.split("=", 2);
                job.set(setting[0], setting[1]);
            }
            Partitioner<Text, Text> partitioner =
                ReflectionUtils.newInstance(job.getPartitionerClass(), job);
            RawComparator<Text> comparator = job.getOutputKeyComparator();
            List<String> keys = Files.readAllLines(Path.of(folder, "keys"));
            List<byte[]> stored = new ArrayList<>();
            List<Integer> rows = new ArrayList<>();
            for (String key : keys) {
                rows.add(stored.size());
                ByteArrayOutputStream bytes = new ByteArrayOutputStream();
                new Text(key).write(new DataOutputStream(bytes));
                stored.add(bytes.toByteArray());
            }
            rows.sort((a, b) -> comparator.compare(
                stored.get(a), 0, stored.get(a).length, stored.get(b), 0, stored.get(b).length));
            List<String> answer = new ArrayList<>();
            for (int row : rows) {
                Text key = new Text(keys.get(row));
                answer.add(partitioner.getPartition(key, key, job.getNumReduceTasks()) + " " + row);
            }
            Files.write(Path.of(folder, "answer"), answer);
        }
    }
}
