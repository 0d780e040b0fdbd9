/* What one row of a result stands for. */
#ifndef UCSPROF_ANALYSIS_GROUPING_H
#define UCSPROF_ANALYSIS_GROUPING_H

typedef enum {
    GROUP_BY_SITE,    /* for requests, the site of the NEW */
    GROUP_BY_NAME,    /* all sites of one name and kind */
    GROUP_BY_THREAD,  /* one site on one thread */
    GROUP_BY_PROCESS, /* one site in one process */
    GROUP_BY_SIZE,    /* for requests: one site and one power of two of param32 */
    GROUP_BY_REQUEST  /* one request in the log; only views take this */
} grouping_t;

#endif
