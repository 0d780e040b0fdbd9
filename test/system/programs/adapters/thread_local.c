/* A plugin whose thread-local data the dynamic linker must allocate. */
static thread_local volatile char data[8192];

void run(void);
void run(void)
{
    data[0]++;
}
