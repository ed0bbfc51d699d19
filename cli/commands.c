#include "cli/commands.h"

#include "engine/names.h"

const struct command command_table[] = {
    {"", "groupx", COMMAND_GROUP, "group and aggregate CSV, Parquet and binary files of any size",
     "  groupx -g city -a 'count(), sum(amount) as total, p95(ms)' orders.csv\n"
     "  groupx -g 'month(day)' -w \"status = 'paid'\" -o report.xlsx orders/*.csv.gz\n"
     "  groupx -g product --top 3 --by amount orders.csv\n",
     group_run},
    {"merge", "groupx merge", COMMAND_MERGE, "finish or combine results saved with --partial",
     "  groupx merge monday.gxp tuesday.gxp\n"
     "  groupx merge --partial -o month.gxp month.gxp today.gxp\n"
     "  ssh host groupx -g city --partial orders.csv | groupx merge\n",
     merge_run},
    {"partition", "groupx partition", COMMAND_PARTITION, "split rows into files by key",
     "  groupx partition -g customer -n 16 -o parts orders.csv\n"
     "  groupx partition -g day --ranges auto -n 4 --to parquet -o parts orders.csv\n",
     partition_run},
    {"cat", "groupx cat", COMMAND_CAT, "filter, select and convert rows",
     "  groupx cat -w 'amount > 0' --select 'day, amount' -o orders.parquet orders.csv\n"
     "  groupx cat --sorted -g day january.csv february.csv\n",
     cat_run},
    {"describe", "groupx describe", COMMAND_DESCRIBE,
     "show the format, dialect and columns of files",
     "  groupx describe orders.csv\n"
     "  groupx describe --record 'id:u32, price:f64' ticks.bin.zst\n",
     describe_run},
    {},
};

const struct command *command_named(const char *word)
{
    for (const struct command *command = command_table + 1; command->name; command++) {
        if (!strcmp(command->name, word))
            return command;
    }
    return nullptr;
}

const char *command_nearest(const char *word)
{
    const char *words[COUNT_OF(command_table)];
    size_t count = 0;
    for (const struct command *command = command_table + 1; command->name; command++)
        words[count++] = command->name;
    return names_nearest((struct names){count, words}, span_of(word));
}
