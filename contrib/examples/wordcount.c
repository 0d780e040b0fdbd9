/* Usage: wordcount FILE|DIRECTORY...
 * Counts words on a pool of threads. Each file is a request that passes from the thread that
 * finds it to the one that counts it, and each step of the work is a scope. */
#include <ucsprof/profile.h>

#include <ctype.h>
#include <err.h>
#include <ftw.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORKERS      3
#define QUEUE_LENGTH 8

struct job {
    size_t size;
    char path[];
};

struct worker {
    pthread_t thread;
    size_t files, words, distinct;
};

/* A pipe of job pointers: writes this small are atomic. */
static int queue[2];
static sem_t free_slots;

static void *allocate(size_t size)
{
    void *memory = malloc(size);

    if (memory == nullptr) {
        err(1, "malloc");
    }
    return memory;
}

static char *read_file(const struct job *job, size_t *length)
{
    UCS_PROFILE_FUNCTION();
    char *text = allocate(job->size + 1);
    FILE *file = fopen(job->path, "r");

    *length = 0;
    if (file == nullptr) {
        warn("%s", job->path);
    } else {
        *length = fread(text, 1, job->size, file);
        fclose(file);
    }
    UCS_PROFILE_VOLUME(*length);
    text[*length] = '\0'; // NOLINT(clang-analyzer-security.ArrayBound): at most job->size
    return text;
}

/* Ends each word of the text in place. */
static size_t split(char *text, size_t length, char **words)
{
    size_t count = 0;

    for (size_t i = 0; i < length; i++) {
        if (!isalpha((unsigned char)text[i])) {
            text[i] = '\0';
        } else if (i == 0 || text[i - 1] == '\0') {
            words[count++] = &text[i];
        }
    }
    return count;
}

static int compare_words(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void count_words(struct worker *worker, char *text, size_t length)
{
    UCS_PROFILE_FUNCTION();
    char **words = allocate((length / 2 + 1) * sizeof(*words));
    size_t count = UCS_PROFILE_CALL(split, text, length, words);

    UCS_PROFILE_NAMED_CALL_VOID("sort", qsort, words, count, sizeof(*words), compare_words);
    UCS_PROFILE_CODE ("tally") {
        for (size_t i = 0; i < count; i++) {
            worker->distinct += i == 0 || strcmp(words[i - 1], words[i]) != 0;
        }
    }
    worker->words += count;
    worker->files++;
    free(words);
}

static void *work(void *worker)
{
    struct job *job;
    size_t length;

    UCS_PROFILE_THREAD_NAME("worker");
    while (UCS_PROFILE_NAMED_CALL("wait_for_job", read, queue[0], &job, sizeof(job)) > 0) {
        UCS_PROFILE_REQUEST_EVENT(job, "dequeued", 0);
        sem_post(&free_slots);
        char *text = read_file(job, &length);
        UCS_PROFILE_REQUEST_EVENT(job, "loaded", 0);
        count_words(worker, text, length);
        UCS_PROFILE_REQUEST_EVENT(job, "counted", 0);
        free(text);
        UCS_PROFILE_REQUEST_FREE(job);
        free(job);
    }
    return nullptr;
}

static int submit(const char *path, const struct stat *status, int type, struct FTW *)
{
    if (type != FTW_F || !S_ISREG(status->st_mode)) {
        return 0;
    }
    size_t path_size = strlen(path) + 1;
    struct job *job = allocate(sizeof(*job) + path_size);

    job->size = status->st_size;
    memcpy(job->path, path, path_size);
    UCS_PROFILE_NAMED_CALL_VOID("wait_for_queue", sem_wait, &free_slots);
    UCS_PROFILE_REQUEST_NEW(job, "file", job->size);
    return write(queue[1], &job, sizeof(job)) < 0 ? -1 : 0;
}

int main(int argc, char **argv)
{
    struct worker workers[WORKERS] = {}, total = {};

    if (argc < 2) {
        errx(2, "usage: wordcount FILE|DIRECTORY...");
    }
    if (pipe(queue) != 0 || sem_init(&free_slots, 0, QUEUE_LENGTH) != 0) {
        err(1, "cannot make the queue");
    }
    for (int i = 0; i < WORKERS; i++) {
        if (pthread_create(&workers[i].thread, nullptr, work, &workers[i]) != 0) {
            errx(1, "cannot start a thread");
        }
    }
    for (int i = 1; i < argc; i++) {
        if (UCS_PROFILE_NAMED_CALL("find_files", nftw, argv[i], submit, 16, FTW_PHYS) != 0) {
            err(1, "%s", argv[i]);
        }
    }
    close(queue[1]);
    for (int i = 0; i < WORKERS; i++) {
        pthread_join(workers[i].thread, nullptr);
        total.files += workers[i].files;
        total.words += workers[i].words;
        total.distinct += workers[i].distinct;
    }
    printf("%zu files, %zu words, %zu of them new to their file\n", total.files, total.words,
           total.distinct);
    return 0;
}
